"""Moving windows over a grid of any size."""

from gspm.terrain import windows
from gspm.tiles import DerivedArray, GridArray


def window_mean(values: GridArray, radius: int) -> DerivedArray:
    """The lazy mean of the finite cells within `radius` rows and columns, to a millionth."""
    return DerivedArray(windows.mean, [values], radius, halo=radius)
