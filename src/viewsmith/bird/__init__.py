"""A forward camera's picture as a metric top view."""
