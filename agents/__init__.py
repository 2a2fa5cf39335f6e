"""Roles, prompts and models."""
