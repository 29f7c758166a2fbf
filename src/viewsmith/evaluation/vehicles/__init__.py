"""Counts of the vehicles in top views that are only RGB."""
