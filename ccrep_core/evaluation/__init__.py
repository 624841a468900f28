"""Measures trained models beside their baselines."""
