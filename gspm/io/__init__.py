"""Rasters, vectors, tables, saved models and the output folder."""
