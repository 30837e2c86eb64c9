"""Surfaces from points, lines and polygons."""
