"""Map accuracy on points that gspm never sees, beside the forest that a capable user would fit."""

from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import rasterio
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import gspm
from benchmarks.harness import DATA, Row
from gspm.factors.dem.catalogue import PAPER_FACTORS

SPLITS = 10
RANDOM_CELLS = 20_000
CATALONIA, SANTA_ANA, ECUADOR = (
    DATA / "mapping" / name
    for name in ("catalonia_springs", "santa_ana_springs", "ecuador_landslides")
)
STUDIES = {
    "Catalonia": (CATALONIA / "springs.geojson", {"dem": CATALONIA / "dem.tif"}),
    "Santa Ana": (
        SANTA_ANA / "springs.geojson",
        {
            "dem": SANTA_ANA / "dem.tif",
            "layers": [
                {"path": SANTA_ANA / "landcover_fbfm40.tif", "kind": "categorical"},
                {"path": SANTA_ANA / "faults.geojson", "kind": "distance"},
                {"path": SANTA_ANA / "rain_gauges.csv", "column": "rain_mm", "kind": "interpolate"},
            ],
        },
    ),
    "Ecuador": (
        ECUADOR / "landslides.gpkg",
        {"dem": ECUADOR / "dem.tif", "area": ECUADOR / "study_mask.gpkg"},
    ),
}


def read(path):
    with rasterio.open(path) as raster:
        return raster.read(1).ravel()


def distinct_points(file, dem):
    """One point a cell, so that no cell is both given and withheld."""
    with rasterio.open(dem) as raster:
        points = gpd.read_file(file).to_crs(raster.crs)
        rows, columns = rasterio.transform.rowcol(
            raster.transform, points.geometry.x, points.geometry.y
        )
        points["cell"] = np.ravel_multi_index((rows, columns), raster.shape)
        return points[raster.read_masks(1).flat[points.cell] > 0].drop_duplicates("cell")


def one_split(points, inputs, split, output):
    random = np.random.default_rng(split)
    withheld = random.permutation(len(points)) < round(0.3 * len(points))
    given = points.cell[~withheld].to_numpy()
    # The reported cross-validation has no effect on the map, and would triple the time.
    common = {"points": points[~withheld], "seed": split, "output": output, "overwrite": True}
    result = gspm.map_potential(**inputs, **common, cross_validation=[])
    potential = read(output / "potential.tif")
    others = np.setdiff1d(np.flatnonzero(np.isfinite(potential)), points.cell)
    others = random.choice(others, RANDOM_CELLS + len(given), replace=False)
    scored = np.r_[points.cell[withheld], others[:RANDOM_CELLS]]
    fitted = np.r_[given, others[RANDOM_CELLS:]]
    factors = [
        read(output / "factors" / f"{f.name}.tif")[np.r_[scored, fitted]] for f in result.factors
    ]
    X_scored, X_fitted = np.split(np.column_stack(factors), [len(scored)])

    def forest(columns):
        model = RandomForestClassifier(200, min_samples_leaf=3, random_state=split, n_jobs=-1)
        model.fit(X_fitted[:, columns], np.repeat([1, 0], len(given)))
        return model.predict_proba(X_scored[:, columns])[:, 1]

    papers = [
        f.name in PAPER_FACTORS if f.origin == "dem" else not f.derived for f in result.factors
    ]
    anfis = gspm.open_model(output / "models" / "anfis-bagged").estimator
    scores = {
        "default": potential[scored],
        "anfis": anfis.predict_proba(X_scored)[:, 1],
        "yardstick": forest(papers),
        "forest": forest(slice(None)),
    }
    gspm.map_potential(**inputs, **common, preset="paper")
    scores["paper"] = read(output / "potential.tif")[scored]
    truth = np.arange(len(scored)) < withheld.sum()
    return {name: roc_auc_score(truth, values) for name, values in scores.items()}


def lead(work, ours, peer, theirs, least):
    met = None if least is None else ours - theirs >= least
    target = "" if least is None else f"{least:+.2f}"
    return Row(work, f"{ours:.3f}", f"{peer} {theirs:.3f}", f"{ours - theirs:+.3f}", target, met)


def reported_auc(preset, least):
    """The prediction-rate AUC that a run on all of Catalonia's springs reports, over ten seeds."""
    file, inputs = STUDIES["Catalonia"]
    aucs = []
    for seed in range(SPLITS):
        with TemporaryDirectory() as scratch:
            unused = {"cross_validation": [], "refit": False, "output": Path(scratch) / "out"}
            result = gspm.map_potential(**inputs, **unused, points=file, preset=preset, seed=seed)
        aucs.append(result.summary["models"][result.recommended]["prediction_auc"])
    work, mean = f"Catalonia: reported prediction-rate AUC, {preset} preset", np.mean(aucs)
    return Row(work, f"{mean:.3f}", target=str(least), met=mean >= least)


def measure():
    yield reported_auc("default", 0.76)
    yield reported_auc("paper", 0.74)
    gains = []
    for place, (file, inputs) in STUDIES.items():
        points = distinct_points(file, inputs["dem"])
        with TemporaryDirectory() as scratch:
            runs = [one_split(points, inputs, s, Path(scratch) / "out") for s in range(SPLITS)]
        auc = {name: np.mean([run[name] for run in runs]) for name in runs[0]}
        gains.append(auc["default"] - auc["yardstick"])
        yield lead(f"{place}: default map", auc["default"], "yardstick", auc["yardstick"], 0.02)
        yield lead(
            f"{place}: default map", auc["default"], "forest, same factors", auc["forest"], 0
        )
        yield lead(f"{place}: ANFIS alone", auc["anfis"], "yardstick", auc["yardstick"], 0)
        yield lead(f"{place}: paper preset", auc["paper"], "yardstick", auc["yardstick"], None)
    median = np.median(gains)
    yield Row("Median lead of the default map", "", "", f"{median:+.3f}", "+0.03", median >= 0.03)
