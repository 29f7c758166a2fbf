"""Show a scene from where no camera stood."""
