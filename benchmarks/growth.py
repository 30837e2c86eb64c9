"""Whole commands at ten times the usual points, factors, classes and rows. All are simulated."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from scipy.ndimage import gaussian_filter

from benchmarks.harness import GSPM, Row, run_measured

SIDE = 700
USUAL_MAP = {"points": 1000, "factors": 13, "classes": 30}


def timed(work: str, *arguments: object) -> Row:
    with tempfile.TemporaryDirectory() as name:
        seconds, peak = run_measured([*GSPM, *arguments, "-o", f"{name}/out", "--quiet"])
        stages = json.loads(Path(name, "out", "summary.json").read_text())["seconds"]
    slowest = max(stages.keys() - {"total"}, key=stages.get)
    ours = f"{seconds:.1f} s, peak {peak / 1e9:.2f} GB"
    return Row(work, ours, result=f"slowest stage: {slowest}, {stages[slowest]:.1f} s")


def simulate_map(folder: Path, points: int, factors: int, classes: int) -> list[object]:
    random = np.random.default_rng(0)
    fields = gaussian_filter(random.normal(size=(factors, SIDE, SIDE)), (0, 4, 4))
    fields /= fields.std()
    units = np.kron(random.integers(classes, size=(70, 70)), np.ones((10, 10), int))
    place = {"crs": "EPSG:32633", "transform": rasterio.transform.from_origin(5e5, 5e6, 30, 30)}
    for name, bands in (("stack", fields[1:]), ("units", units[None])):
        size = {"count": len(bands), "height": SIDE, "width": SIDE, "dtype": "float32"}
        with rasterio.open(folder / f"{name}.tif", "w", **size, **place) as raster:
            raster.write(bands.astype(np.float32))
    log_odds = np.tanh(fields[1] * fields[2]) + fields[3] + random.normal(0, 0.5, classes)[units]
    cells = np.argsort(-(log_odds.ravel() + random.gumbel(size=SIDE**2)))[:points]
    x, y = rasterio.transform.xy(place["transform"], *np.divmod(cells, SIDE))
    pd.DataFrame({"x": x, "y": y}).to_csv(folder / "points.csv", index=False)
    layers = folder / "stack.tif", "--categorical", folder / "units.tif"
    return [*layers, "--points", folder / "points.csv"]


def simulate_table(path: Path, rows: int) -> Path:
    random = np.random.default_rng(0)
    inputs = np.exp(5 * gaussian_filter(random.normal(size=(rows, 8)), (10, 0)))
    table = pd.DataFrame(inputs, columns=list("abcdefgh"))
    table["target"] = np.sqrt(table.a * table.b) * random.lognormal(0, 0.2, rows) + table.c
    table.assign(date=pd.date_range("1990-01-01", periods=rows)).to_csv(path, index=False)
    return path


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for change in (
            {},
            {"points": 10_000},
            {"points": 30_000},
            {"factors": 130},
            {"classes": 300},
        ):
            size = USUAL_MAP | change
            work = "`map`, 0.5 M cells, " + ", ".join(f"{n:,} {noun}" for noun, n in size.items())
            yield timed(work, "map", *simulate_map(folder, **size))
        breaks = "--factor-breaks=natural-breaks", "--map-breaks=natural-breaks"
        yield timed(
            "The first, by natural breaks", "map", *simulate_map(folder, **USUAL_MAP), *breaks
        )
        for command in ("regress", "forecast"):
            for rows in (1000, 10_000):
                table = simulate_table(folder / "table.csv", rows)
                columns = "--target", "target", "--date", "date"
                yield timed(f"`{command}`, {rows:,} rows", command, table, *columns)
