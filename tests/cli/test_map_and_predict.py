"""`gspm map` and `gspm predict` on a small simulated stack: names, outputs and warnings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.geodata import hills, load_raster, save_raster, save_springs, spring_cells

STACK = np.stack([hills(0), hills(1)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory, gspm_cli):
    folder = tmp_path_factory.mktemp("study")
    stack, rain = save_raster(folder / "old.tif", STACK), save_raster(folder / "rain.tif", hills(2))
    springs = save_springs(folder / "springs.gpkg")
    gspm_cli("map", stack, rain, "--points", springs, "--model", "logistic", "-o", folder / "out")
    return folder


def test_predict_takes_another_case_and_another_unnamed_stack(folder, gspm_cli, tmp_path):
    layers = save_raster(tmp_path / "Rain.tif", hills(2)), save_raster(tmp_path / "new.tif", STACK)
    out = tmp_path / "map.tif"
    said = gspm_cli("predict", folder / "out", *layers, "--cell-size", 90, "-o", out).output
    assert_array_equal(load_raster(out), load_raster(folder / "out/potential.tif"))
    assert "have no names" in said
    assert "--cell-size is ignored" in said


@pytest.mark.parametrize(
    "command",
    [
        "predict out old.tif rain.tif -o out",
        "predict out/models/logistic old.tif rain.tif -o out",
        "predict out old.tif rain.tif -o rain.tif",
        "terrain out/factors/rain.tif -o out",
        "map out/factors --points springs.gpkg -o out",
        "map out --points springs.gpkg -o out",
    ],
)
def test_a_result_never_replaces_its_inputs(folder, gspm_cli, monkeypatch, command):
    monkeypatch.chdir(folder)
    assert "is an input" in gspm_cli(*command.split(), "--overwrite", exits=2).output


def test_a_layer_made_from_the_inventory_is_named(folder, gspm_cli, tmp_path):
    marked = np.zeros_like(STACK[0])
    marked.flat[spring_cells()] = 1
    layers = folder / "rain.tif", save_raster(tmp_path / "known.tif", marked)
    flags = "--points", folder / "springs.gpkg", "--model", "logistic", "--factor", "slope"
    said = gspm_cli("map", *layers, *flags, "-o", tmp_path / "out").output
    assert "above all known" in said
    assert "--dem gives none" in said


def test_class_weights_discount_survey_effort(gspm_cli, tmp_path):
    """Points that only follow the effort say nothing about the classes."""
    east = np.indices(STACK[0].shape)[1] >= 40
    effort = np.where(east, 9, 1).astype("float32")
    cells = np.r_[np.flatnonzero(east)[::4][:540], np.flatnonzero(~east)[::40]]
    side = save_raster(tmp_path / "side.tif", east.astype("uint8"))
    flags = "--points", save_springs(tmp_path / "p.gpkg", cells), "--model", "frequency-ratio"
    bias = save_raster(tmp_path / "effort.tif", effort)
    gspm_cli("map", side, *flags, "--bias", bias, "-o", tmp_path / "out")
    weights = pd.read_csv(tmp_path / "out/tables/class_weights.csv")
    assert weights.frequency_ratio.tolist() == pytest.approx([1, 1], abs=0.2)


@pytest.mark.parametrize(
    "text", ["breaks.rian = [1]", "swara.classes.rian = { order = [1, 2], comparisons = [1] }"]
)
def test_check_finds_a_misspelt_factor(folder, gspm_cli, tmp_path, text):
    (study := tmp_path / "study.toml").write_text(text)
    assert "Did you mean 'rain'" in gspm_cli("check", study, folder / "rain.tif", exits=2).output
