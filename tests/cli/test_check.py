"""What `gspm check` prints, and what it refuses."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import shapely
from affine import Affine

from tests import geodata as geo
from tests.geodata import GRID, NORTH, WEST, save_raster, save_vector


@pytest.fixture(autouse=True)
def study_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_raster(tmp_path / "dem.tif", geo.hills())
    geo.save_springs(tmp_path / "springs.gpkg")


@pytest.fixture
def check(gspm_cli):
    def run(*flags, exits=0):
        return gspm_cli(
            "check", "--dem", "dem.tif", "--points", "springs.gpkg", *flags, exits=exits
        ).output

    return run


def test_it_describes_every_input_and_writes_nothing(check, tmp_path):
    rain = np.linspace(300, 900, 1200).reshape(30, 40)
    rain[:3] = np.nan
    save_raster(tmp_path / "rain.tif", rain, Affine(60, 0, WEST - 1200, 0, -60, NORTH))
    before = set(tmp_path.iterdir())
    output = check("--layer", "rain.tif", "--preset", "paper", "-o", "out")
    row = " ".join(line for line in output.splitlines() if line.startswith("  rain.tif"))
    for fact in (
        "EPSG:32611",
        "60 x 60",
        "float64",
        "to 900",
        "10.0%",
        "52%",
        "resampled (bilinear)",
    ):
        assert fact in row
    assert "GB of memory" in output
    assert set(tmp_path.iterdir()) == before


def test_all_problems_come_at_once_and_map_finds_them_too(check, gspm_cli, tmp_path):
    save_raster(tmp_path / "bare.tif", geo.hills(1), crs=None)
    save_raster(tmp_path / "zone.tif", geo.hills(2), crs="EPSG:32610")
    save_raster(tmp_path / "corner.tif", geo.hills(3), Affine(30, 0, WEST + 2300, 0, -30, NORTH))
    whole = save_raster(tmp_path / "cut.tif", geo.hills(4)).read_bytes()
    (tmp_path / "cut.tif").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.tif").write_text("<html>Not found</html>")
    (tmp_path / "faults.gpkg").write_text("not a database")
    save_raster(tmp_path / "blank.tif", np.full(GRID.shape, -9999.0))
    save_raster(tmp_path / "blurred.tif", geo.hills() / 7)
    layers = "bare.tif", "zone.tif", "corner.tif", "cut.tif", "text.tif", "blank.tif", "absent.tif"
    flags = *layers, "--categorical", "blurred.tif", "--distance", "faults.gpkg"
    output = check(*flags, exits=2)
    for problem in (
        "9 problems",
        "bare.tif has no CRS. It spans x 480000 to 482400",
        "zone.tif overlaps only 0%",
        "the grid spans x 480000 to 482400, y 3748200 to 3750000 (EPSG:32611)",
        "corner.tif overlaps only 6%",
        "cut.tif is not a raster, or is cut short",
        "text.tif is not a raster",
        "blank.tif holds nothing but nodata",
        "absent.tif does not exist",
        "blurred.tif should hold class codes",
        "faults.gpkg is not a vector file",
    ):
        assert problem in output
    inputs = "--dem", "dem.tif", "--points", "springs.gpkg"
    assert gspm_cli("map", *inputs, *flags, "-o", "out", exits=2).output == output


def test_a_layers_crs_can_be_repaired(check, tmp_path):
    save_raster(tmp_path / "layers" / "bare.tif", geo.hills(1), crs=None)
    assert "bare (continuous)" in check("layers", "--set", "bare.tif", "crs=EPSG:32611")
    assert "is not a CRS" in check("layers", "--set", "bare.tif", "crs=UTM", exits=2)
    assert "Did you mean 'crs'" in check("layers", "--set", "bare.tif", "srs=32611", exits=2)
    assert "no input" in check("layers", "--set", "other.tif", "crs=32611", exits=2)


def test_a_small_layer_is_enough_for_a_small_area(check, tmp_path):
    save_raster(tmp_path / "part.tif", geo.hills(1)[:20, :20])
    save_vector(tmp_path / "area.gpkg", [geo.cell_box(0, 20, 0, 20)])
    geo.save_springs(tmp_path / "springs.gpkg", np.arange(20) * 81)
    assert "--area" in check("part.tif", exits=2)
    check("part.tif", "--area", "area.gpkg")


def test_inputs_that_all_lack_a_crs_run_as_local_metres(gspm_cli, tmp_path):
    save_raster(tmp_path / "a.tif", geo.hills(), crs=None)
    save_raster(
        tmp_path / "b.tif", geo.hills(1)[::2, ::2], Affine(60, 0, WEST, 0, -60, NORTH), None
    )
    pd.DataFrame(GRID.centres(geo.spring_cells()), columns=["x", "y"]).to_csv("s.csv")
    flags = "--model", "logistic", "-o", "out"
    assert "local metres" in gspm_cli("map", "a.tif", "b.tif", "--points", "s.csv", *flags).output
    np.testing.assert_array_equal(np.isfinite(geo.load_raster("out/potential.tif")), True)
    assert "has no CRS" in gspm_cli("check", "a.tif", "--points", "springs.gpkg", exits=2).output


def test_vector_layers_name_their_faults(check, tmp_path):
    save_vector(tmp_path / "rock.gpkg", [geo.cell_box(0, 60, 0, 80)], unit=["a"], age=[3])
    line = shapely.LineString([(WEST, NORTH), (WEST + 900, NORTH - 900)])
    save_vector(tmp_path / "far.gpkg", [line], "EPSG:32612")
    assert "It has unit, age" in check("--categorical", "rock.gpkg", exits=2)
    assert "Did you mean 'unit'" in check("--categorical", "rock.gpkg:units2", exits=2)
    assert "needs points" in check("--interpolate", "rock.gpkg:age", exits=2)
    assert "within 200 km" in check("--distance", "far.gpkg", exits=2)
    assert "holds no polygon" in check("--area", "springs.gpkg", exits=2)


def test_a_study_file_and_flags_add_up(gspm_cli, tmp_path):
    save_raster(tmp_path / "my data" / "new.tif", geo.hills(1))
    save_raster(tmp_path / "soil.tif", geo.classes())
    (tmp_path / "my data" / "study.toml").write_text(
        'dem = "..\\dem.tif"\npoints = "../springs.gpkg"\n'
        'factors = ["slope"]\nlayers = ["new.tif"]',
        encoding="utf-8-sig",
    )
    output = gspm_cli("check", "my data/study.toml", "--categorical", "soil.tif").output
    assert "Factors: slope, new, soil" in output


def test_a_wrong_model_is_one_of_the_problems(check):
    output = check("absent.tif", "--model", "forrest", exits=2)
    assert "2 problems" in output
    assert "Did you mean 'forest'" in output


def test_files_of_one_name_are_told_apart(check, tmp_path):
    for seed, year in enumerate(("2019", "2020"), start=1):
        save_raster(tmp_path / year / "rain.tif", geo.hills(seed))
    output = check("2019", "2020", "--factor", "slope", "--set", "2020/rain.tif", "name=wet year")
    assert "Factors: slope, wet year, rain" in output


def test_bias_is_never_negative(check, tmp_path):
    save_raster(tmp_path / "effort.tif", geo.hills() - 500)
    assert "never negative" in check("--bias", "effort.tif", exits=2)


def test_limits_refuse_before_any_work(check, gspm_cli, tmp_path, monkeypatch):
    (tmp_path / "huge.vrt").write_text(
        '<VRTDataset rasterXSize="200000" rasterYSize="200000"><SRS>EPSG:32611</SRS>'
        f"<GeoTransform>{WEST}, 1, 0, {NORTH}, 0, -1</GeoTransform>"
        '<VRTRasterBand dataType="Float32" band="1"/></VRTDataset>'
    )
    assert "limit is 4,000,000,000 cells" in gspm_cli("check", "--dem", "huge.vrt", exits=2).output
    save_raster(tmp_path / "ids.tif", np.arange(GRID.size, dtype="int32").reshape(GRID.shape))
    assert "more than 2,000 classes" in check("--categorical", "ids.tif", exits=2)
    save_raster(tmp_path / "cube.tif", np.ones((301, *GRID.shape), "uint8"))
    assert "limit is 300" in check("cube.tif", exits=2)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1000))
    assert "GB of disk" in check("-o", "out", exits=2)
