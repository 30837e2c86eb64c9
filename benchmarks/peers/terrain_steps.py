"""Time each terrain step that one peer offers: `python terrain_steps.py PEER FOLDER`.

FOLDER holds elevation.npy and streams.npy. The last line of output is {step: seconds}.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np

SPACING = 30.0


def richdem2(elevation, streams):
    import richdem as rd

    dem = rd.rdarray(elevation, no_data=-9999, geotransform=(0, SPACING, 0, 0, 0, -SPACING))
    # Its Freeman routing stops at flats, so it needs the fill that leaves a slight slope.
    drained = rd.FillDepressions(dem, epsilon=True)
    return {
        "slope": lambda: rd.TerrainAttribute(dem, "slope_degrees"),
        "aspect": lambda: rd.TerrainAttribute(dem, "aspect"),
        "plan curvature": lambda: rd.TerrainAttribute(dem, "planform_curvature"),
        "profile curvature": lambda: rd.TerrainAttribute(dem, "profile_curvature"),
        "fill": lambda: rd.FillDepressions(dem),
        "multiple flow": lambda: rd.FlowAccumulation(drained, "Freeman", exponent=1.1),
    }


def topotoolbox(elevation, streams):
    import topotoolbox as tt

    dem = tt.GridObject()
    dem.z, dem.cellsize = elevation, SPACING
    return {
        "slope": lambda: dem.gradient8("degree"),
        "aspect": dem.aspect,
        "plan curvature": lambda: dem.curvature("planc"),
        "profile curvature": lambda: dem.curvature("profc"),
        "fill": dem.fillsinks,
    }


def xarray_spatial(elevation, streams):
    import xarray as xr
    import xrspatial

    dem = xr.DataArray(elevation, dims=("y", "x"), attrs={"res": (SPACING, SPACING)})
    return {
        "slope": lambda: xrspatial.slope(dem),
        "aspect": lambda: xrspatial.aspect(dem),
    }


def edt(elevation, streams):
    import edt

    land = ~streams
    return {"distance": lambda: edt.edt(land, anisotropy=(SPACING,) * 2, parallel=os.cpu_count())}


def numpy(elevation, streams):
    """No peer has these as functions of arrays; any positive inputs take the same time."""
    cells, gradient = np.abs(elevation) + 1, np.abs(elevation) / 1000

    def ruggedness():
        centre, total = elevation[1:-1, 1:-1], 0
        for down, across in np.ndindex(3, 3):
            if (down, across) != (1, 1):
                total += (
                    elevation[down : down - 2 or None, across : across - 2 or None] - centre
                ) ** 2
        return np.sqrt(total)

    return {
        "TRI": ruggedness,
        "TWI": lambda: np.log(cells * SPACING / np.maximum(gradient, 0.001)),
        "SPI": lambda: cells * SPACING * gradient,
    }


def seconds(step):
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


if __name__ == "__main__":
    peer, folder = sys.argv[1].replace("-", "_"), Path(sys.argv[2])
    steps = globals()[peer](np.load(folder / "elevation.npy"), np.load(folder / "streams.npy"))
    print("\n" + json.dumps({name: min(seconds(s), seconds(s)) for name, s in steps.items()}))
