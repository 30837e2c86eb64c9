"""Factors from a DEM of any size: the kernels of `gspm.terrain`, run tile by tile."""
