"""Distances, rasterised polygons, interpolation and density, against GEOS and closed forms."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gspm.factors.vectors.density import LineDensity
from gspm.factors.vectors.distance import FeatureDistance
from gspm.factors.vectors.interpolation import InverseDistance
from gspm.factors.vectors.polygons import Polygons
from gspm.io.grid import Grid
from gspm.tiles import cut
from tests.geodata import EAST, GRID, NORTH, SOUTH, TRANSFORM, WEST, cell_box, centres

seeds = st.integers(0, 2**32 - 1)
WIDE = Grid((300, 410), TRANSFORM, GRID.crs)


def scattered(random, *shape, margin=1500):
    return random.uniform(
        [WEST - margin, SOUTH - margin], [EAST + margin, NORTH + margin], (*shape, 2)
    )


def wiggles(random, count):
    steps = random.normal(0, random.choice([5, 60, 900]), (count, 12, 2))
    return shapely.linestrings(scattered(random, count, 1) + steps.cumsum(axis=1))


def tiled(array, tile_shape):
    values = np.empty(array.shape, "float32")
    for tile in cut(array.shape, tile_shape):
        values[tile.slices] = array.read(tile)
    return values


@given(seeds)
def test_distance_is_that_of_geos_whatever_the_tiles(seed):
    random = np.random.default_rng(seed)
    lakes = shapely.buffer(shapely.points(scattered(random, random.integers(3))), 300)
    wells = shapely.points(scattered(random, random.integers(4)))
    parts = np.concatenate([wiggles(random, random.integers(1, 9)), lakes, wells])
    distance = FeatureDistance(GRID, parts)
    expected = shapely.distance(shapely.points(*centres()), shapely.geometrycollections(parts))
    assert_allclose(distance[:, :], expected, rtol=1e-6, atol=1e-4)
    assert_array_equal(tiled(distance, (17, 33)), distance[:, :])


def test_distance_to_a_ring_whose_segments_are_all_equally_near():
    x, y = centres()
    ring = shapely.Point(x[30, 40], y[30, 40]).buffer(50_000, quad_segs=2000).exterior
    expected = 50_000 - np.hypot(x - x[30, 40], y - y[30, 40])
    assert_allclose(FeatureDistance(GRID, np.array([ring]))[:, :], expected, atol=0.02)


@given(seeds)
def test_a_cell_takes_the_last_polygon_that_holds_its_centre(seed):
    random = np.random.default_rng(seed)
    parts = shapely.buffer(wiggles(random, 6), 150)
    expected = np.full(GRID.shape, np.nan)
    for value, part in enumerate(parts):
        expected[shapely.contains_xy(part, *centres())] = value
    polygons = Polygons(GRID, parts, np.arange(6.0))
    assert_array_equal(tiled(polygons, (7, 19)), expected)
    assert_array_equal(polygons.cells(), np.flatnonzero(np.isfinite(expected)))


def test_neighbours_leave_no_gap_where_their_edge_passes_through_centres():
    corners = shapely.get_coordinates(cell_box(0, 60, 0, 60))
    halves = shapely.polygons([corners[[0, 1, 2]], corners[[2, 3, 0]]])
    counts = [len(Polygons(GRID, halves[[half]]).cells()) for half in (0, 1)]
    assert sum(counts) == len(Polygons(GRID, halves).cells()) == 3600


@pytest.mark.parametrize(("count", "power"), [(2, 2), (400, 2), (60, 0.5), (60, 3), (60, 6)])
def test_interpolation_is_shepards_formula_whatever_the_tiles(count, power):
    random = np.random.default_rng(count)
    places, values = scattered(random, count, margin=12_000), random.uniform(200, 900, count)
    surface = InverseDistance(WIDE, places, values, power)
    cells = np.arange(0, WIDE.size, 37)
    weights = np.linalg.norm(WIDE.centres(cells)[:, None] - places, axis=2) ** -power
    assert_allclose(surface.at(cells), weights @ values / weights.sum(axis=1), atol=700e-5)
    assert_array_equal(tiled(surface, (101, 67)), surface[:, :])


def test_interpolation_honours_a_gauge_and_leaves_each_out():
    cells = np.array([0, 1, 3])
    surface = InverseDistance(GRID, GRID.centres(cells), np.array([10.0, 20, 60]), 2)
    assert_allclose(surface.at(cells), [10, 20, 60])
    by_hand = [(20 + 60 / 9) / (1 + 1 / 9), (10 + 60 / 4) / 1.25, (10 / 9 + 5) / (1 / 9 + 1 / 4)]
    assert_allclose(surface.left_out(), by_hand)


@pytest.mark.parametrize("bandwidth", [150, 1000])
def test_density_beside_a_long_line_off_the_grid_is_gaussian(bandwidth):
    line = shapely.linestrings([[[WEST - 100, SOUTH - 1e5], [WEST - 100, NORTH + 1e5]]])
    offsets = centres()[0] - (WEST - 100)
    peak = 1000 / (bandwidth * np.sqrt(2 * np.pi))
    expected = peak * np.exp(-0.5 * (offsets / bandwidth) ** 2)
    assert_allclose(LineDensity(GRID, line, bandwidth)[:, :], expected, atol=0.005 * peak)


@given(seeds)
def test_density_does_not_depend_on_the_tiles(seed):
    density = LineDensity(GRID, wiggles(np.random.default_rng(seed), 20), 500)
    assert_array_equal(tiled(density, (23, 31)), density[:, :])
