import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import rasterio
import xarray
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.harness import GSPM, run_measured
from gspm import derive_terrain
from gspm.factors.dem.catalogue import STANDARD_FACTORS

RAMP = np.tile(100 + 3 * np.arange(90, dtype=np.int16), (80, 1))


def read(path):
    with rasterio.open(path) as raster:
        return raster.read(1)


def summary(folder):
    return json.loads((folder / "summary.json").read_bytes())


def write_dem(path, heights=RAMP):
    place = {"crs": "EPSG:32639", "transform": Affine(30, 0, 500_000, 0, -30, 4_000_000)}
    with rasterio.open(path, "w", "GTiff", *heights.shape[::-1], 1, dtype="int16", **place) as file:
        file.write(heights, 1)
    return path


@pytest.fixture
def dem(tmp_path):
    return write_dem(tmp_path / "dem.tif")


def test_every_standard_factor_is_written_and_styled_on_the_dems_grid(gspm_cli, dem, tmp_path):
    gspm_cli("terrain", dem, "-o", tmp_path / "out")
    for suffix in ("tif", "qml"):
        assert {path.stem for path in tmp_path.glob(f"out/*.{suffix}")} == set(STANDARD_FACTORS)
    with rasterio.open(tmp_path / "out" / "slope.tif") as slope, rasterio.open(dem) as source:
        assert (slope.crs, slope.transform) == (source.crs, source.transform)
        assert_allclose(slope.read(1), np.degrees(np.arctan(0.1)), atol=1e-5)


def test_flags_are_recorded_in_a_study_file_that_runs_again(gspm_cli, dem, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    gspm_cli("terrain", dem, "-o", first, "--factor", "accumulation", "--routing", "d8")
    gspm_cli("terrain", first / "study.toml", "-o", second)
    assert [path.name for path in second.glob("*.tif")] == ["accumulation.tif"]
    assert_array_equal(read(second / "accumulation.tif"), np.tile(np.arange(90, 0, -1), (80, 1)))


def test_a_changed_dem_never_meets_stale_stages(gspm_cli, dem, tmp_path):
    arguments = "terrain", dem, "-o", tmp_path / "out", "--factor", "filled"
    gspm_cli(*arguments)
    write_dem(dem, RAMP + 1)
    assert "--overwrite" in gspm_cli(*arguments, exits=2).output
    gspm_cli(*arguments, "--overwrite")
    assert_array_equal(read(tmp_path / "out" / "filled.tif"), RAMP + 1)


def test_the_sea_is_masked_unless_it_is_to_be_kept(gspm_cli, tmp_path):
    heights = np.maximum(RAMP - 160, 0)
    coast = write_dem(tmp_path / "coast.tif", heights)
    assert "sea" in gspm_cli("terrain", coast, "-o", tmp_path / "land").output
    assert_array_equal(np.isnan(read(tmp_path / "land" / "twi.tif")), heights == 0)
    gspm_cli("terrain", coast, "-o", tmp_path / "all", "--sea-area", 0)
    assert np.isfinite(read(tmp_path / "all" / "twi.tif")).all()


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--factor", "slop"], "'slope'"),
        (["--stream-area", "-5"], "stream_area"),
        (["--memory", "plenty"], "2GB"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(gspm_cli, dem, tmp_path, flags, named):
    assert named in gspm_cli("terrain", dem, "-o", tmp_path / "out", *flags, exits=2).output
    assert list(tmp_path.iterdir()) == [dem]


def test_too_little_disk_stops_before_any_work(gspm_cli, dem, tmp_path, monkeypatch):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=10 * RAMP.size)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    assert "--factor" in gspm_cli("terrain", dem, "-o", tmp_path / "out", exits=2).output
    assert list(tmp_path.iterdir()) == [dem]


@pytest.fixture(scope="module")
def rough(tmp_path_factory):
    """Half noise and half one flat: the worst cases for filling and for crossing flats."""
    heights = np.random.default_rng(0).integers(1, 999, (4000, 4000), np.int16)
    heights[:, 2000:] = 500
    return write_dem(tmp_path_factory.mktemp("rough") / "dem.tif", heights)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak as Linux reports it")
def test_a_killed_run_resumes_and_keeps_its_memory_budget(gspm_cli, dem, rough, tmp_path):
    flags = ["--factor", "accumulation", "--memory", "550MB", "--quiet"]
    gspm_cli("terrain", dem, "-o", tmp_path / "compiled", *flags[:2])
    command = [*GSPM, "terrain", rough, "-o", tmp_path / "out", *flags]
    with subprocess.Popen(command) as first:
        while first.poll() is None and not list(tmp_path.glob("out.cache/filled*.json")):
            time.sleep(0.005)
        first.kill()
    (filled,) = tmp_path.glob("out.cache/filled*.bin")
    written = filled.stat().st_mtime_ns
    assert not (tmp_path / "out").exists()
    _, peak = run_measured(command)
    assert peak < 550e6
    assert filled.stat().st_mtime_ns == written
    assert read(tmp_path / "out" / "accumulation.tif").min() == 1


def test_from_python_with_a_dem_in_memory(tmp_path):
    place = {"y": 4e6 - 30 * np.arange(80), "x": 5e5 + 30 * np.arange(90)}
    dem = xarray.DataArray(RAMP, place, attrs={"crs": "EPSG:32639"})
    result = derive_terrain(dem, factors="aspect", output=tmp_path / "out")
    assert_array_equal(read(result.files["aspect"]), 270)


@pytest.mark.parametrize(
    ("name", "has_sea"),
    [("north_german_plain_3s", False), ("olympic_coast_1s", True), ("pyrenees_to_sea_3s", False)],
)
def test_geographic_dems_give_finite_factors_and_true_slopes(
    gspm_cli, data, tmp_path, name, has_sea
):
    out = tmp_path / "out"
    gspm_cli("terrain", data / "dems" / f"{name}.tif", "-o", out)
    land = np.isfinite(read(out / "elevation.tif"))
    for factor in STANDARD_FACTORS:
        assert np.array_equal(np.isfinite(read(out / f"{factor}.tif")), land), factor
    assert 0.1 < np.median(read(out / "slope.tif")[land]) < 25
    assert any("as sea" in note for note in summary(out)["notes"]) == has_sea
