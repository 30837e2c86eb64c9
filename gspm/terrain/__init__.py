"""Terrain kernels: arrays in, arrays out.

Each works on one block of float32 elevations, north up, with NaN for nodata.
`gspm.factors.dem.catalogue` applies them to whole grids.
"""
