"""MARS beside R's earth (Debian: r-cran-earth) on Friedman's first problem."""

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, PEERS, Row, best_seconds, run_json
from gspm import MARSRegressor

FOLDER = DATA / "models" / "mars_friedman1"
INPUTS = [f"x{number}" for number in range(1, 11)]
FITS = 20


def measure() -> list[Row]:
    return [row for degree in (2, 1) for row in _compare(degree)]


def _compare(degree: int) -> list[Row]:
    files = [FOLDER / f"friedman1_{part}.csv" for part in ("train", "test")]
    train, test = map(pd.read_csv, files)
    X, y = train[INPUTS].to_numpy(), train["y"].to_numpy()
    model = MARSRegressor(degree, max_terms=21)
    # R's clock counts milliseconds, so both sides time a run of fits.
    ours = best_seconds(lambda: [model.fit(X, y) for _ in range(FITS)]) / FITS
    error = float(np.sqrt(np.mean((model.predict(test[INPUTS].to_numpy()) - test["y"]) ** 2)))
    peer = run_json(["Rscript", PEERS / "earth.R", *files, degree, FITS])
    work, name = f"MARS, Friedman 1, degree {degree}", f"R earth {peer['version']}"
    times = f"{1000 * ours:.1f} ms", f"{name}: {1000 * peer['seconds']:.1f} ms"
    errors = f"{error:.3f}", f"{name}: {peer['rmse']:.3f}"
    excess = error / peer["rmse"] - 1
    return [
        Row.ratio(f"{work}: fit", *times, peer["seconds"] / ours, 1),
        Row(f"{work}: test RMSE", *errors, f"{excess:+.1%}", "at most +5%", excess <= 0.05),
    ]
