"""Whole `gspm map` runs: the spring paper's job, the default, and the first run after install."""

import shutil
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely

from benchmarks.accuracy import CATALONIA
from benchmarks.harness import DATA, GSPM, Row, run_measured

DEM = DATA / "dems" / "bench_13m.tif"
SPRINGS, CELLS, MEMORY = 2463, 3600**2, 2e9


def simulate_study(folder: Path, springs: int = SPRINGS) -> list[object]:
    """Simulate layers the size of the spring paper's on the benchmark DEM; return their flags."""
    random = np.random.default_rng(0)
    with rasterio.open(DEM) as raster:
        heights, transform, crs, bounds = (
            raster.read(1),
            raster.transform,
            raster.crs,
            raster.bounds,
        )

    def scattered(count):
        return random.uniform(bounds[:2], bounds[2:], (count, 2))

    def write(name, geometry, **columns):
        gpd.GeoDataFrame(columns, geometry=list(geometry), crs=crs).to_file(folder / f"{name}.gpkg")
        return f"{folder / name}.gpkg" + "".join(f":{column}" for column in columns)

    flags = ["--dem", DEM]
    for name, classes in (("lithology", 30), ("land_use", 25), ("soil", 5)):
        patches = shapely.voronoi_polygons(shapely.MultiPoint(scattered(20 * classes))).geoms
        flags += [
            "--categorical",
            write(name, patches, unit=random.integers(classes, size=len(patches))),
        ]
    traces = scattered(150)[:, None] + np.cumsum(random.normal(200, 300, (150, 30, 2)), axis=1)
    flags += ["--distance", write("faults", shapely.linestrings(traces))]
    gauges = write("gauges", shapely.points(scattered(12)), rain=random.uniform(300, 800, 12))
    choices = random.integers(heights.size, size=(springs, 4))
    lowest = choices[np.arange(springs), heights.flat[choices].argmin(axis=1)]
    places = rasterio.transform.xy(transform, *np.divmod(lowest, heights.shape[1]))
    return [*flags, "--interpolate", gauges, "--points", write("springs", shapely.points(*places))]


def run_map(folder: Path, *flags: object, **environment: str) -> tuple[float, int]:
    """Seconds and peak bytes of a run that reuses nothing."""
    measured = run_measured([*GSPM, "map", *flags, "-o", folder / "out", "--quiet"], **environment)
    for made in folder.glob("out*"):
        shutil.rmtree(made)
    return measured


def within(work: str, measured: tuple[float, int], limit: float) -> Row:
    seconds, peak = measured
    ours = f"{seconds:.1f} s, peak {peak / 1e9:.2f} GB"
    return Row(work, ours, target=f"{limit:g} s, 2 GB", met=seconds <= limit and peak <= MEMORY)


def measure():
    from benchmarks import anfis, terrain

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        catalonia = "--dem", CATALONIA / "dem.tif", "--points", CATALONIA / "springs.geojson"
        cold, warm = (run_map(folder, *catalonia, NUMBA_CACHE_DIR=f"{name}/numba") for _ in "12")
        yield within("Default map of Catalonia", warm, 30)
        added = cold[0] - warm[0]
        yield Row(
            "Compiling, on its first run", f"{added:.1f} s more", target="20 s", met=added <= 20
        )

        large = simulate_study(folder)
        run_map(folder, Path(__file__).parents[1] / "workflows/springs-paper.toml")
        yield within("Default map, 13 M cells, all layers", run_map(folder, *large), 90)
        seconds, peak = run_map(folder, *large, "--preset", "paper")
    peers = (
        terrain.saga_seconds()
        + 5 * 50_000 / anfis.peer_search_rate()
        + 5 * CELLS / anfis.peer_prediction_rate()
    )
    yield Row(
        "The spring paper's whole job, 13 M cells",
        f"{seconds:.1f} s, peak {peak / 1e9:.2f} GB",
        f"SAGA, anfis-toolbox and scikit-pytsk, summed from their rates: {peers:.0f} s",
        f"{peers / seconds:.1f}x",
        "25x, 2 GB",
        peers / seconds >= 25 and peak <= MEMORY,
    )
    start_up = min(run_measured([*GSPM, "--help"])[0] for _ in range(5))
    yield Row("`gspm --help`", f"{start_up:.2f} s", target="0.2 s", met=start_up <= 0.2)
