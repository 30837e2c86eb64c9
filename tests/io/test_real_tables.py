"""Monitoring files as agencies export them. The expected values were read from the files."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gspm.io.tables import TableOptions, read_table


@pytest.fixture
def messy(data):
    return lambda name, **options: read_table(data / "water/messy" / name, TableOptions(**options))


def test_usgs_rdb(messy):
    table = messy("usgs_daily.rdb")
    assert len(table) == 31
    assert table.text("site_no")[25] == "02177000"
    assert table.numbers("01_00060_00003")[[25, 42, 55]].tolist() == [191, 1470, 365]
    assert table.dates("datetime")[55] == pd.Timestamp("2012-10-01")


def test_usgs_samples_in_long_format(messy):
    table = messy("usgs_samples_wqx3.csv").wide()
    assert table.dates("date").astype(str).tolist() == ["2023-08-22", "2023-07-25", "2023-06-20"]
    assert table.numbers("pH").tolist() == [7.9, 8.0, 8.1]
    assert table.numbers("Ammonia and ammonium as N").tolist() == [0.02, 0.01, 0.01]
    assert table.numbers("Stream flow, instantaneous (m3/sec)").tolist() == [1.2, 1.1, 0.91]


def test_water_quality_portal_legacy_format(messy):
    table = messy("wqp_legacy_long.csv").wide()
    assert len(table) == 80
    assert table.numeric_columns() == ["Alkalinity (mg/l CaCO3)"]
    assert table.numbers("alkalinity").head(4).tolist() == [105, 109, 109, 111]


def test_hong_kong_quoted_and_censored(messy):
    table = messy("hong_kong_1999.csv")
    assert len(table) == 60
    assert table.columns[0] == "Water Control Zone"
    assert table.numbers("Aluminium").head(3).tolist() == [660, 190, 25]
    assert table.numbers("Flow").head(4).isna().all()


def test_ukraine_semicolons_with_points(messy):
    table = messy("ukraine_semicolon.csv")
    assert len(table) == 150
    assert table.numbers("NO2").head(2).tolist() == [0.057, 0.034]
    assert table.dates("date")[3] == pd.Timestamp("2000-05-11")


def test_hindon_text_and_workbook_agree(messy):
    text = messy("hindon_cr_endings.csv")
    assert len(text) == 53
    assert text.numbers("EC [µS/cm]")[2] == 409
    assert text.numbers("PO4")[2] == 0.545 / 2
    assert text.numbers("BOD").head(3).isna().all()
    ions, metals = messy("hindon_lab_report.xlsx"), messy("hindon_lab_report.xlsx", sheet="metals")
    assert metals.find("Fe") == "Fe (µg/L)"
    for sheet, names in ((ions, ["pH", "EC", "Na", "PO4", "NH4"]), (metals, ["Fe", "Ni", "U"])):
        for name in names:  # the two list the samples in different orders
            assert_allclose(sorted(sheet.numbers(name)), sorted(text.numbers(name)), rtol=1e-6)


def test_korean_workbook_with_a_title(messy):
    table = messy("korea_title_row.xlsx")
    assert len(table) == 1162
    assert table.numbers("BOD").isna().sum() == 397
    assert table.numbers("유량")[1164] == 0.141
    assert table.dates("일자")[3] == pd.Timestamp("2026-01-05")
