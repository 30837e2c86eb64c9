import geopandas as gpd
import pytest

import gspm
from tests.programs import SAMPLE

# These scripts run in QGIS's own Python.
collect_ignore = ["in_qgis"]

AWKWARD_CLASSES = ["<script>alert(1)</script>", "화강암 $\\frac{$", 'سنگ آهک & "مارن"', "]]>\x0b--"]


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A quick map of the simulated sample, with names that markup and mathtext would act on."""
    springs = SAMPLE / "springs"
    soil = gpd.read_file(springs / "soil.geojson")
    soil["kind"] = AWKWARD_CLASSES[: len(soil)]
    fault = "distance_to_the_nearest_mapped_quaternary_fault_of_the_national_survey"
    return gspm.map_potential(
        dem=springs / "dem.tif",
        factors=["elevation", "aspect", "twi"],
        layers=[
            {"path": soil, "kind": "categorical", "column": "kind", "name": "<script>"},
            {"path": springs / "faults.geojson", "kind": "distance", "name": fault},
            {
                "path": springs / "gauges.csv",
                "kind": "interpolate",
                "column": "rain_mm",
                "unit": "</script>$",
            },
        ],
        derived=False,
        points=springs / "springs.geojson",
        subject="<img src=x onerror=alert(1)>",
        models=["anfis", "frequency-ratio"],
        anfis={"n_rules": 2, "max_evaluations": 5},
        members=1,
        background=2,
        selection_folds=1,
        cross_validation=["block"],
        folds=2,
        refit=False,
        output=tmp_path_factory.mktemp("report") / "study",
    )
