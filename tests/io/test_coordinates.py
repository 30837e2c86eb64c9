import numpy as np
import pandas as pd
import pytest

from gspm.errors import InputError
from gspm.io.coordinates import coordinate_columns, parse_degrees, read_coordinate
from gspm.io.tables import read_table


@pytest.mark.parametrize(
    "text",
    [
        "12°30'36\"W",
        "12° 30′ 36″ w",
        "W12 30 36",
        "-12:30:36",
        "12d30m36sW",
        "12º30,6'S",
        "12.51 S",
        "−12.51°",
        "12-30-36S",
    ],
)
def test_spellings_of_one_angle(text):
    assert parse_degrees(text) == pytest.approx(-12.51)
    column = read_coordinate(read_table(pd.DataFrame({"lon": [text, None]})), "lon")
    np.testing.assert_allclose(column, [-12.51, np.nan])


@pytest.mark.parametrize("text", ["", "north", "12°75'", "1 2 3 4"])
def test_what_is_no_angle(text):
    assert np.isnan(parse_degrees(text))


def test_spaces_between_thousands_are_not_minutes():
    table = read_table(pd.DataFrame({"y": ["3 750 012.5", "412 300"]}))
    assert read_coordinate(table, "y").tolist() == [3750012.5, 412300]


@pytest.mark.parametrize(
    "pair",
    [
        ("POINT_X", "POINT_Y"),
        ("decimalLongitude", "decimalLatitude"),
        ("Long (°E)", "Lat (°N)"),
        ("경도", "위도"),
        ("Länge", "Breite"),
        ("E", "N"),
        ("UTM_E", "UTM_N"),
    ],
)
def test_names_of_coordinates(pair):
    table = read_table(pd.DataFrame(1, [0], ["elevation", pair[1], "name", pair[0]]))
    assert coordinate_columns(table, None, None) == pair


def test_two_candidate_pairs_stop():
    table = read_table(pd.DataFrame(1, [0], ["x_head", "y_head", "x_toe", "y_toe"]))
    with pytest.raises(InputError, match="x_head, x_toe"):
        coordinate_columns(table, None, None)
