"""What `quality_index` returns, and its report is drawn from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass
class QualityResult:
    """A water quality index of one table.

    Attributes
    ----------
    name
        Of the index: "weighted", "ccme", "cpcb" or "rated".
    index
        The content of `index.csv`. An index of samples keeps the table's row numbers.
    inputs
        The columns of `index` that hold measurements.
    scale
        The `ClassScale`: bounds, names, and whether "higher" or "lower" is `better`.
    tables
        "columns", "parameters", "classes" and, if the table names any, "stations".
    summary
        The content of `summary.json`.
    """

    name: str
    index: pd.DataFrame
    inputs: list[str]
    scale: Any
    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    folder: Path

    @property
    def headline(self) -> str:
        """The result in a few sentences."""
        facts, direction = self.summary, f"{self.scale.better.capitalize()} is better."
        wqi, driver = facts["wqi"], facts["driver"]
        if facts["results"] == 1:
            drove = f" It is driven by {driver}." if driver else ""
            return f"The {self.name} index is {wqi['median']:.1f}: {facts['class']}. {direction}{drove}"
        drove = f" The most frequent driver is {driver}." if driver else ""
        return (
            f"The {self.name} index has a median of {wqi['median']:.1f} ({facts['class']}) over "
            f"{facts['results']:,} results, from {wqi['minimum']:.1f} to {wqi['maximum']:.1f}. "
            f"{direction}{drove}"
        )
