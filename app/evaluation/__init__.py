"""Scoring the jobs against known answers, beside simple baselines."""
