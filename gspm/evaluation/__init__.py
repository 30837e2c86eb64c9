"""Measures, rate curves, significance tests, importance and applicability."""
