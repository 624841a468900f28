"""Defect risk and patch correctness, which share one reading of the change."""
