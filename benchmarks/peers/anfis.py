"""Time one ANFIS peer in its own environment: `python anfis.py PEER PROBLEM.npz`.

Every model has 10 first-order Gaussian rules. The last line printed is JSON: the rate, and the
peer's scores for the test rows, which show that it did the work.
"""

import json
import sys
from time import perf_counter

import numpy as np

RULES, POPULATION = 10, 50


def best_seconds(work, repeats=2):
    timings = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        timings.append(perf_counter() - start)
    return min(timings)


def best_torch_seconds(work):
    """Time `work` on one thread and on all, since small tensors can be slower on many."""
    import torch

    timings = []
    for threads in (torch.get_num_threads(), 1):
        torch.set_num_threads(threads)
        timings.append(best_seconds(work))
    return min(timings)


def anfis_toolbox(X, y, X_test):
    """Evaluations a second of PSO over all 400 parameters."""
    from anfis_toolbox import ANFISRegressor

    epochs = 12
    model = ANFISRegressor(
        n_mfs=RULES,
        init="random",
        overlap=5,  # narrower sets fire no rule on 13 inputs
        rules=[(rule,) * X.shape[1] for rule in range(RULES)],
        optimizer="pso",
        optimizer_params={"swarm_size": POPULATION},
        epochs=epochs,
        random_state=0,
    )
    seconds = best_seconds(lambda: model.fit(X, y))
    return POPULATION * (epochs + 1) / seconds, model.predict(X_test)


def xanfis(X, y, X_test):
    """Evaluations a second of PSO over the premises, with least-squares consequents."""
    from xanfis import BioAnfisRegressor

    epochs = 4
    model = BioAnfisRegressor(
        num_rules=RULES,
        optim="OriginalPSO",
        optim_params={"epoch": epochs, "pop_size": POPULATION},
        lb=0.3,  # its default bounds allow negative widths, and then no rule fires
        ub=1.0,
        verbose=False,
    )
    seconds = best_torch_seconds(lambda: model.fit(X, y))
    return POPULATION * (epochs + 1) / seconds, model.predict(X_test)


def neuro_fuzzy_toolbox(X, y, X_test):
    """Epochs a second of hybrid learning, on one full batch."""
    import neuro_fuzzy_toolbox as toolbox
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    epochs = 20
    X, y, X_test = (torch.tensor(array, dtype=torch.float32) for array in (X, y, X_test))
    model = toolbox.rule_reduced_ANFIS(X.shape[1], RULES, membership_function=toolbox.Gaussian_MF())
    # Its own start makes sets so narrow that no rule fires on 13 inputs.
    centres = X[:RULES].T
    model.set_premises(torch.stack([centres, torch.full_like(centres, 0.7)], dim=2))
    loader = DataLoader(TensorDataset(X, y), batch_size=len(X))
    trainer = toolbox.Hybrid_learning_algorithm(epochs, torch.nn.functional.mse_loss)
    seconds = best_torch_seconds(lambda: trainer(model, loader, verbose=False))
    return epochs / seconds, model.predict(X_test)


def scikit_pytsk(X, y, X_test):
    """Rows a second of prediction."""
    from pytsk.cluster import FuzzyCMeans
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(FuzzyCMeans(RULES), Ridge(1e-3)).fit(X, y)
    rows = np.tile(X_test, (40, 1))
    return len(rows) / best_seconds(lambda: model.predict(rows), 3), model.predict(X_test)


if __name__ == "__main__":
    peer, problem = sys.argv[1].replace("-", "_"), np.load(sys.argv[2])
    rate, scores = globals()[peer](problem["X"], problem["y"].astype(float), problem["X_test"])
    print(json.dumps({"rate": rate, "scores": np.asarray(scores).ravel().tolist()}))
