"""Blocks, losses and metrics that both jobs use."""
