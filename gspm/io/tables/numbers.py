"""From a column of cells to numbers: decimal marks, gaps and censored results."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from gspm import journal
from gspm.errors import InputError
from gspm.io.tables import cells
from gspm.io.tables.layout import list_rows
from gspm.io.tables.options import TableOptions

MISSING_CODES = (-999.0, -999.9, -999.99, -9999.0, -9999.9, -99999.0, -999999.0)
_NUMBER_TYPES = (float, int, np.number, np.bool_)
_MARK_NAMES = {".": "point", ",": "comma"}
# "1,234" and "512.345" read both ways. "0,234", "1,23" and "1234,567" do not.
_EITHER_WAY = re.compile(r"^[^\w\n]*[1-9]\d{0,2}([.,])\d{3}[^\w\n]*$", re.MULTILINE)


def _number_pattern(decimal: str, group: str) -> str:
    """Match a number with this decimal mark, grouped in threes, in lakhs or not at all."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}']\d\d)*(?:[{group}']\d{{3}})+"
    return rf"[-+]?(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


_VALID = {".": re.compile(_number_pattern(".", ",")), ",": re.compile(_number_pattern(",", "."))}
_PROOF = {
    mark: re.compile(
        rf"^[<>]?(?!{_number_pattern(other, mark)}$){_number_pattern(mark, other)}$",
        re.MULTILINE,
    )
    for mark, other in (".,", ",.")
}


class Kind(IntEnum):
    """What a cell says about its number."""

    MEASURED = 0
    BELOW = 1
    ABOVE = 2
    NON_DETECT = 3
    MISSING = 4
    ZERO_WORD = 5
    WORDS = 6


@dataclass
class Readings:
    """A column's numbers as written, and the `Kind` of each."""

    values: np.ndarray
    kinds: np.ndarray


def proven_marks(texts: Iterable[str]) -> set[str]:
    """Return the decimal marks without which some of the texts would not be numbers.

    >>> proven_marks(["512.345"]), proven_marks(["4,512,345"]), proven_marks(["0,25"])
    (set(), {'.'}, {','})
    """
    joined = "\n".join(texts)
    for space in " \u00a0\u202f":
        joined = joined.replace(space, "")
    repeated = {".": r",\d{3}[,.]", ",": r"\.\d{3}[,.]"}
    return {
        mark
        for mark, proof in _PROOF.items()
        if (mark in joined or re.search(repeated[mark], joined)) and proof.search(joined)
    }


@dataclass
class NumberReader:
    """Reads the numbers of one table, whose columns settle each other's decimal mark."""

    file: str
    options: TableOptions
    separator: str | None
    table_marks: Callable[[], set[str]]

    def read(self, column: pd.Series) -> Readings:
        """Parse a column. Each distinct cell is parsed once."""
        codes, distinct = pd.factorize(column.to_numpy(), use_na_sentinel=False)
        values = np.full(len(distinct), np.nan)
        kinds = np.zeros(len(distinct), dtype=np.int8)
        typed = np.array([isinstance(cell, _NUMBER_TYPES) for cell in distinct], bool)
        values[typed] = distinct[typed]
        texts = [c if c.__class__ is str else cells.cell_text(c) for c in distinct[~typed]]
        values[~typed], kinds[~typed] = self._parse(texts, self._decimal_mark(texts, column))
        kinds[np.isinf(values)] = Kind.WORDS
        kinds[np.isnan(values) & (kinds == Kind.MEASURED)] = Kind.MISSING
        gaps = self._coded_gaps(distinct, values, str(column.name))
        values[gaps], kinds[gaps] = np.nan, Kind.MISSING
        return Readings(values[codes], kinds[codes])

    def _decimal_mark(self, texts: list[str], column: pd.Series) -> str:
        if self.options.decimal:
            return self.options.decimal
        joined = "\n".join(texts)
        own = proven_marks(texts)
        doubtful = _EITHER_WAY.search(joined) if own != {"."} or "," in joined else None
        marks = own or (self._implied_marks(joined, doubtful[1]) if doubtful else {"."})
        if len(marks) == 1:
            (mark,) = marks
            if mark == "," or (doubtful and doubtful[1] == ","):
                journal.note(
                    f"{self.file}: the decimal mark is a {_MARK_NAMES[mark]}. "
                    "--decimal overrides that."
                )
            return mark
        if not doubtful:
            journal.note(f"{self.file}: {column.name!r} has both decimal points and commas.")
            return ".,"
        row = next(row for row, cell in column.items() if doubtful[0] in str(cell).split("\n"))
        raise InputError(
            f"{self.file}: row {row} of {column.name!r} holds {doubtful[0].strip()!r}, where "
            f"the {_MARK_NAMES[doubtful[1]]} may mark decimals or thousands. "
            "Give --decimal point or --decimal comma."
        )

    def _implied_marks(self, joined: str, seen: str) -> set[str]:
        """Settle a column such as 512.345, 498.120 from what surrounds it."""
        marks = self.table_marks()
        if re.search(r"^-?\d{4,}$", joined, re.MULTILINE):
            # Thousands are not grouped here, unless a hand typed a comma among decimal points.
            contradicted = seen == "," and (marks == {"."} or (self.separator == "," and not marks))
            return set() if contradicted else {seen}
        if marks and not (seen == "." and "." in marks and self.separator != ";"):
            return marks
        if seen == ".":
            return set() if self.separator == ";" else {"."}
        counts = self.separator == "," and re.search(r"^\d{1,3}$", joined, re.MULTILINE)
        return {"."} if counts else set()

    def _parse(self, texts: list[str], mark: str) -> tuple[np.ndarray, np.ndarray]:
        values = np.full(len(texts), np.nan)
        kinds = np.zeros(len(texts), dtype=np.int8)
        # float() reads the plain cells. The swap makes it fail on all that need a closer look.
        swap = str.maketrans("_.,", "??." if mark == "," else "?.,")
        plain = "\0".join(texts).translate(swap).split("\0") if texts else []
        for position, text in enumerate(plain):
            try:
                values[position] = float(text)
            except ValueError:
                values[position], kinds[position] = _parse_cell(texts[position], mark)
        return values, kinds

    def _coded_gaps(self, distinct: np.ndarray, values: np.ndarray, name: str) -> np.ndarray:
        """Flag the user's markers of a gap, or else a code far below every other value."""
        if self.options.missing is not None:
            markers = {cells.squeeze(cells.cell_text(marker)) for marker in self.options.missing}
            numbers = [_parse_cell(marker, ".")[0] for marker in markers if marker[:1] not in "<>"]
            gaps = np.isin(values, numbers)
            for position in np.flatnonzero(~np.isfinite(values)):
                gaps[position] = cells.squeeze(cells.cell_text(distinct[position])) in markers
            return gaps
        gaps = np.isin(values, MISSING_CODES)
        if not gaps.any() or (values[~gaps] < values[gaps].max() / 2).any():
            return np.zeros_like(gaps)
        journal.note(
            f"{self.file}: {values[gaps][0]:g} in {name!r} is taken as missing. "
            "--missing names the real markers."
        )
        return gaps


def describe_words(words: pd.Series, file: str) -> str:
    """Say which cells of a column of numbers are not numbers."""
    text, others = cells.cell_text(words.iloc[0])[:40], words.index[1:]
    also = f" Nor {'are' if len(others) > 1 else 'is'} {list_rows(others)}." if len(others) else ""
    return (
        f"{file}: row {words.index[0]} of {words.name!r} holds {text!r}, which is not a number."
        f"{also} Correct it or, if it marks a gap, give --missing {text!r}."
    )


def _parse_cell(text: str, marks: str) -> tuple[float, Kind]:
    text = cells.squeeze(cells.cell_text(text))
    if number := cells.NUMBER.fullmatch(text):
        for mark in marks:
            if _VALID[mark].fullmatch(number["digits"]):
                digits = re.sub(rf"[^-+\de{mark}]", "", number["digits"]).replace(",", ".")
                side = number["side"]
                kind = Kind.MEASURED if not side else Kind.BELOW if side in "<≤" else Kind.ABOVE
                return float(digits), kind
    if cells.is_missing(text):
        return np.nan, Kind.MISSING
    if text in cells.ZERO_WORDS:
        return 0.0, Kind.ZERO_WORD
    return np.nan, Kind.NON_DETECT if cells.is_non_detect(text) else Kind.WORDS


def substitute(readings: Readings, rule: str, label: str) -> np.ndarray:
    """Replace censored results by `rule`, and say how many there were."""
    values, kinds = readings.values.copy(), readings.kinds
    below, above, unstated = (kinds == kind for kind in (Kind.BELOW, Kind.ABOVE, Kind.NON_DETECT))
    share = {"half": 0.5, "limit": 1.0, "zero": 0.0, "missing": np.nan}[rule]
    outcome = {"half": "half the limit", "limit": "the limit"}.get(rule, rule)
    said = []
    if below.any():
        said.append(f"{below.sum():,} below a detection limit, taken as {outcome}")
    if unstated.any():
        stated = values[below & (values > 0)]
        candidates = stated if len(stated) else values[values > 0]
        if len(candidates) or rule == "zero":
            values[unstated] = limit = min(candidates, default=0.0)
            said.append(f"{unstated.sum():,} not detected (limit {limit:g}), taken as {outcome}")
        else:
            said.append(f"{unstated.sum():,} not detected, left missing as no limit is known")
    if above.any():
        kept = "missing" if rule == "missing" else "the limit"
        said.append(f"{above.sum():,} above a limit, taken as {kept}")
        values[above] *= np.nan if rule == "missing" else 1.0
    values[below | unstated] *= share
    if said:
        journal.note(f"{label}: censored values: {'; '.join(said)} (--censored).")
    if zeros := (kinds == Kind.ZERO_WORD).sum():
        journal.note(f"{label}: {zeros:,} values of 'nil' or 'absent' are taken as 0 (--missing).")
    return values


def holds_numbers(column: pd.Series) -> bool:
    """Tell whether a column is mostly numbers, so that a stray word is an error in it."""
    if pd.api.types.is_numeric_dtype(column):
        return bool(column.notna().any())
    filled = column.to_numpy(object, na_value="")
    filled = filled[filled != ""]
    counts = pd.Series(map(cells.cell_text, filled[:: max(1, len(filled) // 500)])).value_counts()
    kinds = np.array([_parse_cell(text, ".,")[1] for text in counts.index])
    numbers = counts[kinds <= Kind.ABOVE].sum()
    return bool(numbers > 0 and numbers >= counts[kinds == Kind.WORDS].sum())
