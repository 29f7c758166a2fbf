"""Scoring of models beside their baselines."""
