"""The optimisers on four shifted functions, beside uniform sampling and mealpy's stored results."""

import pandas as pd

from benchmarks.harness import DATA, Row
from benchmarks.problems import FUNCTIONS, median_minimum
from gspm.optimize import METHODS

SEEDS = 7
CLEAR_WIN = 0.8  # of uniform sampling's median; Ackley's function only runs from 0 to 22
MEALPY = {
    "de": "OriginalDE wf=0.5",  # its default weight, 0.1, stalls
    "pso": "OriginalPSO",
    "iwo": "OriginalIWO",
    "fa": "OriginalFFA",
    "ba": "OriginalBeesA",
    "ga": "BaseGA",
    "sca": "OriginalSCA",
    "mpa": "OriginalMPA",
    "gwo": "OriginalGWO",
    "woa": "OriginalWOA",
}


def _medians(method: str) -> pd.Series:
    return pd.Series({name: median_minimum(method, name, SEEDS) for name in FUNCTIONS})


def _listed(values: pd.Series) -> str:
    return " / ".join(f"{values[name]:.3g}" for name in FUNCTIONS)


def measure() -> list[Row]:
    stored = pd.read_csv(DATA / "models" / "optimisers" / "optimiser_reference.csv")
    mealpy = stored.pivot(index="variant", columns="function", values="median")
    uniform = _medians("uniform")
    rows = [Row(f"Uniform sampling: {' / '.join(FUNCTIONS)}", _listed(uniform))]
    for method in METHODS:
        ours = _medians(method)
        peer = f"mealpy 3.0.3: {_listed(mealpy.loc[MEALPY[method]])}" if method in MEALPY else ""
        worst = (ours / uniform).max()
        result, target = f"at worst {worst:.2f} of uniform", f"under {CLEAR_WIN}"
        rows.append(Row(method, _listed(ours), peer, result, target, bool(worst < CLEAR_WIN)))
    return rows
