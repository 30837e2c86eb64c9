"""What a fitted ANFIS shows of itself: rules, a figure and files."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gspm.errors import InputError
from gspm.io.fis import Sugeno, write_fis
from gspm.io.output import building_file
from gspm.io.saved import read_model, write_model
from gspm.models.anfis.rules import Rules, read_rules
from gspm.models.anfis.system import FuzzySystem
from gspm.models.anfis.units import to_sugeno

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Readable:
    """The methods that both estimators share. `names` replaces the names of the inputs."""

    system_: FuzzySystem
    shares_: np.ndarray
    input_names_: list[str]
    output_names_: list[str]

    @property
    def rules_(self) -> Rules:
        """The rules, in the units of the data. Print them to read them."""
        return read_rules(self._sugeno(None), self.shares_)

    def describe_rules(self, names: Sequence[str] | None = None) -> str:
        """Return the rules in words, each with its share of the training rows."""
        return str(read_rules(self._sugeno(names), self.shares_))

    def plot_memberships(self, names: Sequence[str] | None = None) -> "Figure":
        """Return a matplotlib figure of each input's membership functions."""
        from gspm.models.anfis.figures import membership_figure

        names = self._names(names)
        return membership_figure(self.system_, names)

    def to_fis(self, path: str | PathLike[str], names: Sequence[str] | None = None) -> None:
        """Write a MATLAB Sugeno file. A classifier's outputs are log odds."""
        write_fis(Path(path), self._sugeno(names))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole estimator as one versioned JSON file."""
        check_is_fitted(self)
        with building_file(Path(path), overwrite=True) as unfinished:
            write_model(unfinished, self, inline=True)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save` wrote. No code from the file is run."""
        model = read_model(Path(path))
        if not isinstance(model, cls):
            raise InputError(f"{path} holds a {type(model).__name__}, not an {cls.__name__}.")
        return model

    def _names(self, names: Sequence[str] | None) -> list[str]:
        check_is_fitted(self)
        if names is None:
            return self.input_names_
        if len(set(names)) != len(self.input_names_) or len(set(names)) != len(names):
            raise InputError(f"Give {len(self.input_names_)} distinct names, one for each input.")
        return list(map(str, names))

    def _sugeno(self, names: Sequence[str] | None) -> Sugeno:
        names = self._names(names)
        return to_sugeno(self.system_, names, self.output_names_)
