"""A table as read, whose columns become numbers, dates or text when they are asked for."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gspm import journal
from gspm.errors import InputError, suggest
from gspm.io.tables.cells import cell_text
from gspm.io.tables.dates import DateReader
from gspm.io.tables.long import long_columns, pivot
from gspm.io.tables.names import fold, matching, split_unit, with_role
from gspm.io.tables.numbers import (
    Kind,
    NumberReader,
    Readings,
    describe_words,
    holds_numbers,
    proven_marks,
    substitute,
)
from gspm.io.tables.options import TableOptions

_SIGNS = {Kind.MEASURED: "", Kind.BELOW: "<", Kind.ABOVE: ">"}


@dataclass(eq=False)
class Table:
    """Rows of data under named columns.

    Every series is indexed by the row number that a user sees in the file, and every
    method that takes a column's name finds it as `find` does.

    Attributes
    ----------
    name
        Of the file, for messages.
    frame
        The cells as read. An empty cell of a file is "".
    limits
        The "lower" and "upper" limits that a long table carried, by column of its wide form.
    """

    name: str
    frame: pd.DataFrame
    options: TableOptions = field(default_factory=TableOptions)
    separator: str | None = None
    other_sheets: tuple[str, ...] = ()
    limits: dict[str, pd.DataFrame] = field(default_factory=dict)
    # What pivoting would otherwise lose of each parameter's cells.
    _non_detects: dict[str, pd.Series] = field(default_factory=dict, repr=False)
    _words: dict[str, pd.Series] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self.frame.columns)

    def find(self, name: str) -> str:
        """Return the column that `name` means, whatever its case, spacing or unit."""
        found = [name] if name in self.frame.columns else matching(name, self.columns)
        if len(found) > 1:
            raise InputError(
                f"{self.name}: {name!r} could be {' or '.join(map(repr, found))}. "
                "Give the whole name."
            )
        if found:
            return found[0]
        if fold(name) in ("date", "station") and (column := self.role(fold(name))):
            journal.note(f"{self.name}: {name!r} is taken to mean the column {column!r}.")
            return column
        raise InputError(f"{self.name}: no column {name!r}. {self._nearest(name)}")

    def _nearest(self, name: str) -> str:
        stems = {split_unit(column)[0]: column for column in self.columns}
        advice = suggest(name, stems if len(stems) == len(self.columns) else self.columns)
        if self.other_sheets:
            advice += f" Or is it on --sheet {' or '.join(map(repr, self.other_sheets))}?"
        return advice

    def role(self, role: str) -> str | None:
        """Return the column whose name says that it is the "station" or the "date", if any."""
        return with_role(role, self.columns)

    def text(self, name: str) -> pd.Series:
        """Return a column as trimmed text, with a missing value for an empty cell."""
        column = self.frame[self.find(name)]
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        texts = np.array([cell_text(cell) or None for cell in distinct.to_numpy(object)], object)
        return pd.Series(texts[codes], column.index, name=column.name, dtype=object)

    def readings(self, name: str, allow_words: bool = False) -> Readings:
        """Return a column's numbers as written, before censored results are replaced."""
        column = self.find(name)
        if column not in self._readings:
            reader = NumberReader(self.name, self.options, self.separator, self._decimal_marks)
            self._readings[column] = reader.read(self.frame[column])
        readings = self._readings[column]
        words = self._words.get(column, self.frame[column][readings.kinds == Kind.WORDS])
        if len(words) and not allow_words:
            raise InputError(describe_words(words, self.name))
        return readings

    def numbers(self, name: str) -> pd.Series:
        """Return a column as floats, with NaN for gaps and censored results replaced."""
        column = self.find(name)
        label = f"{self.name}, {column!r}"
        values = substitute(self.readings(column), self.options.censored, label)
        return pd.Series(values, self.frame.index, name=column)

    def non_detects(self, name: str) -> pd.Series:
        """Flag the results that were below a detection limit."""
        column = self.find(name)
        if column in self._non_detects:
            return self._non_detects[column].loc[self.frame.index]
        below = np.isin(self.readings(column).kinds, [Kind.BELOW, Kind.NON_DETECT])
        return pd.Series(below, self.frame.index, name=column)

    def dates(self, name: str) -> pd.Series:
        """Return a column as local dates and times, with NaT for gaps."""
        return DateReader(self.frame[self.find(name)], self.name, self.options).read()

    def numeric_columns(self) -> list[str]:
        """Name the columns that mostly hold numbers; of a pivoted table, its parameters."""
        if self._non_detects:
            return [name for name in self._non_detects if self.frame[name].notna().any()]
        return [name for name, column in self.frame.items() if holds_numbers(column)]

    def with_points(self) -> pd.DataFrame:
        """Return the cells, with numbers respelt so that a comma-separated file keeps their value.

        Beside decimal points, "1,234" would be read as a thousand and more.
        """
        frame = self.frame.copy()
        for name in self.numeric_columns():
            texts = self.text(name)
            if not texts.str.contains(",", na=False).any():
                continue
            # A column that cannot be read is not an input, and goes out as it came.
            with suppress(InputError):
                readings = self.readings(name, allow_words=True)
                signs = pd.Series(readings.kinds, frame.index).map(_SIGNS)
                marked = signs.notna() & texts.str.contains("[.,]", na=False)
                numbers = pd.Series(readings.values, frame.index).map(cell_text)
                frame[name] = frame[name].mask(marked, signs.fillna("") + numbers)
        return frame

    def select(self, rows: pd.Series) -> "Table":
        """Return the table of the flagged rows."""
        return self if rows.all() else replace(self, frame=self.frame[rows])

    def wide(self) -> "Table":
        """Return a long table with one sample a row, and any other table as it is."""
        if (columns := long_columns(self)) is None:
            return self
        pivoted = pivot(self, *columns)
        return replace(
            self,
            frame=pivoted.frame,
            options=self.options.model_copy(update={"long": False}),
            limits=pivoted.limits,
            _non_detects=pivoted.non_detects,
            _words=pivoted.words,
        )

    @cached_property
    def _readings(self) -> dict[str, Readings]:
        return {}

    def _decimal_marks(self) -> set[str]:
        """Find the decimal marks that rows from all over the table prove."""
        sample = self.frame.iloc[:: max(1, len(self) // 1000)]
        return proven_marks(cell for cell in sample.to_numpy().flat if isinstance(cell, str))
