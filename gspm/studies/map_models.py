"""The pipelines that a map study compares, sized to its inventory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from gspm import journal
from gspm.comparison.registry import ENSEMBLE, MODELS, build_model
from gspm.errors import InputError, suggest
from gspm.models.presence import BalancedBag, Overlay
from gspm.studies.map_classes import factor_weights, judgements
from gspm.studies.map_settings import MapSettings
from gspm.weighting.classes import FactorClasses
from gspm.weighting.coders import ClassCoder, ContinuousCoder

BAGGED = "anfis-bagged"
BASELINES = ("logistic", "forest", "boosting")
OVERLAYS = ("frequency-ratio", "weights-of-evidence", "swara")
MAP_MODELS = (ENSEMBLE, BAGGED, *MODELS["classification"], *OVERLAYS)
_BAG_TRAINERS = ("anfis-de", "anfis-pso", "anfis-iwo", "anfis-fa", "anfis-ba")
_ROWS_PER_RULE = 10


def model_names(settings: MapSettings) -> list[str]:
    """The models to fit: those named, and the baselines that always stand beside ANFIS."""
    for name in settings.models:
        if name not in MAP_MODELS:
            raise InputError(f"There is no map model {name!r}. {suggest(name, MAP_MODELS)}")
    build_model("anfis", "classification", settings.seed, **settings.anfis)
    names = [name for name in settings.models if name != ENSEMBLE] or [BAGGED]
    if ENSEMBLE in settings.models or any(name.startswith("anfis") for name in names):
        names += BASELINES
    if settings.swara.factors:
        names.append("swara")
    return list(dict.fromkeys(names))


@dataclass
class Workshop:
    """Builds each named model with its own coding of the factors, so that folds learn both."""

    settings: MapSettings
    classes: Sequence[FactorClasses]
    presences: int
    """How many the training rows hold."""

    def pipeline(self, name: str) -> Pipeline:
        if name in OVERLAYS:
            return Pipeline([("coder", self.class_coder(name)), ("model", Overlay())])
        if self.settings.inputs == "swara":
            coder: Any = self.class_coder("swara")
        else:
            ranks = name not in ("forest", "boosting")
            coder = ContinuousCoder(self.classes, ranks, self.settings.drop_flagged)
        model = self._anfis(name) if name.startswith("anfis") else self._baseline(name)
        return Pipeline([("coder", coder), ("model", model)])

    def class_coder(self, method: Any) -> ClassCoder:
        if method != "swara":
            return ClassCoder(self.classes, method, drop_flagged=self.settings.drop_flagged)
        weights = factor_weights(self.settings, [factor.name for factor in self.classes])
        return ClassCoder(
            self.classes,
            method,
            judgements(self.settings, self.classes),
            dict(zip(weights.factor, weights.weight, strict=True)),
            self.settings.drop_flagged,
        )

    def _build(self, name: str, **parameters: Any) -> Any:
        return build_model(name, "classification", self.settings.seed, **parameters)

    def _anfis(self, name: str) -> BalancedBag:
        parameters = {"max_evaluations": 100} | self.settings.anfis
        most_rules = max(2, 2 * self.presences // _ROWS_PER_RULE)
        if isinstance(rules := parameters.get("n_rules"), int) and rules > most_rules:
            journal.note(
                f"{self.presences} training points are too few for {rules} rules, so ANFIS has "
                f"{most_rules}."
            )
            parameters["n_rules"] = most_rules
        trainers = _BAG_TRAINERS if name == BAGGED else (name,)
        estimators = [self._build(trainer, **parameters) for trainer in trainers]
        members = self.settings.members or len(_BAG_TRAINERS)
        if members == 1:
            return BalancedBag(estimators, random_state=self.settings.seed)
        draw = int(np.clip(self.presences, 400, 4000))
        return BalancedBag(estimators, members, draw, draw, self.settings.seed)

    def _baseline(self, name: str) -> BalancedBag:
        parameters: dict[str, dict[str, Any]] = {
            "logistic": {},
            "forest": {"max_samples": int(np.clip(2 * self.presences, 100, 4000))},
            "boosting": {},
        }
        return BalancedBag([self._build(name, **parameters[name])], random_state=self.settings.seed)
