import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gspm.terrain import indices, surface

SPACING = 30.0
NORTH, EAST = np.mgrid[5:-6:-1, -5:6] * SPACING


def block(elevation):
    return np.pad(elevation.astype(np.float32), 1, constant_values=np.nan)


@pytest.mark.parametrize("bearing", [0, 10, 45, 90, 135, 180, 222, 270, 315, 359])
@pytest.mark.parametrize("degrees", [0.5, 20, 45, 80])
def test_a_plane_is_exact_up_to_its_edges_and_around_a_hole(bearing, degrees):
    downhill = EAST * np.sin(np.radians(bearing)) + NORTH * np.cos(np.radians(bearing))
    plane = -downhill * np.tan(np.radians(degrees))
    plane[4:6, 3:7] = np.nan
    known = np.isfinite(plane)
    slope, aspect = surface.slope(block(plane), SPACING), surface.aspect(block(plane))
    assert_array_equal(np.isfinite(slope), known)
    assert_allclose(slope[known], degrees, atol=1e-4)
    assert_allclose((aspect[known] - bearing + 180) % 360, 180, atol=1e-3)
    assert ((aspect[known] >= 0) & (aspect[known] < 360)).all()
    assert_allclose(surface.profile_curvature(block(plane), SPACING)[known], 0, atol=1e-4)


@pytest.mark.parametrize("level", [np.full((3, 3), 7.0), np.array([[7.0]])])
def test_level_ground_has_no_aspect_and_no_curvature(level):
    assert (surface.aspect(block(level)) == -1).all()
    assert (surface.plan_curvature(block(level), SPACING) == 0).all()
    assert (surface.ruggedness(block(level)) == 0).all()


def test_a_dome_has_the_signs_and_scale_of_arcgis():
    dome = (-0.001 * (EAST**2 + NORTH**2)).astype(np.float32)[:5]
    assert_allclose(surface.plan_curvature(dome, SPACING), 0.2, rtol=1e-4)
    assert_allclose(surface.profile_curvature(dome, SPACING), -0.2, rtol=1e-4)


def test_ruggedness_is_the_root_of_the_summed_squares():
    heights = np.float32([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    assert_allclose(surface.ruggedness(heights), np.sqrt(60), rtol=1e-6)


def test_convergence_of_a_peak_a_pit_and_a_plane():
    cone = np.hypot(EAST, NORTH).astype(np.float32)
    centres = [
        indices.convergence(surface.aspect(ground))[3, 3]
        for ground in (-cone, cone, (EAST + 2 * NORTH).astype(np.float32))
    ]
    assert_allclose(centres, [100, -100, 0], atol=1e-3)
