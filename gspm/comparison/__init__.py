"""The model registry, and the one routine that fits, validates and compares models."""
