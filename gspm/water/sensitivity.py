"""How a model's answer moves when one input moves by two standard deviations."""

from collections.abc import Callable

import numpy as np
import pandas as pd

DEVIATIONS = 2


def perturbation_effects(
    predict: Callable[[pd.DataFrame], np.ndarray],
    X: pd.DataFrame,
    training: pd.DataFrame,
    groups: np.ndarray,
) -> pd.DataFrame:
    """Lower and raise each input in turn, and average the predictions in each group.

    Parameters
    ----------
    X, groups
        The rows to perturb, and the station of each.
    training
        The inputs to perturb, in the training rows. They give the standard deviations, and the
        least value to which an input is lowered: a skewed one would otherwise go below zero.

    Returns
    -------
    pandas.DataFrame
        `group`, `input`, `deviations` (-2 or 2), the mean prediction as the rows are (`reference`)
        and `perturbed`, and their difference, `change`.
    """
    reference = pd.Series(predict(X)).groupby(groups).mean()
    parts = []
    for name, values in training.items():
        floor = np.minimum(X[name], values.min())
        for deviations in (-DEVIATIONS, DEVIATIONS):
            moved = X.copy()
            moved[name] = (X[name] + deviations * values.std()).clip(lower=floor)
            perturbed = pd.Series(predict(moved)).groupby(groups).mean()
            columns = {"input": name, "deviations": deviations, "reference": reference}
            parts.append(pd.DataFrame(columns | {"perturbed": perturbed}))
    table = pd.concat(parts).rename_axis("group").reset_index()
    return table.assign(change=table["perturbed"] - table["reference"])
