"""Where the table is on its sheet: the header, a units row, and what is not data."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gspm import journal
from gspm.errors import InputError
from gspm.io.tables.cells import cell_text, is_value, is_word
from gspm.io.tables.names import is_unit
from gspm.io.tables.options import TableOptions
from gspm.io.tables.sheets import SAMPLE_ROWS, Sheet, too_many_fields

Row = Sequence[Any]

_RDB_FORMAT = re.compile(r"\d*[sdn]", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count"
    r"|s\.?d|st(?:andar)?d\.? ?dev(?:iation)?|summe|gesamt|合计|合計|합계|평균|итого)[.:]?"
    r"|(?:who|bis)\b.*(?:limit|standard|guideline|\d{4}).*|who|bis"
    r"|(?:permissible|acceptable|desirable) limits?.*",
    re.IGNORECASE,
)


def list_rows(rows: Sequence[int] | pd.Index) -> str:
    """Name a few rows in a message.

    >>> list_rows([4]), list_rows(range(1, 9))
    ('row 4', 'rows 1, 2, 3, 4, 5 and 3 more')
    """
    shown = ", ".join(str(row) for row in rows[:5])
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"row{'s' if len(rows) > 1 else ''} {shown}{more}"


def extract_table(sheet: Sheet, options: TableOptions) -> pd.DataFrame:
    """Return the data rows under their column names, and say what was skipped."""
    cells = sheet.cells.loc[: options.last_row]
    blank = _blank_rows(cells)
    filled = cells[~blank] if blank.any() else cells
    if filled.empty:
        raise InputError(f"{sheet.name}: the table is empty. Export it again.")
    comments = _comment_rows(filled)
    top = _sample(filled, comments, options.header_row)
    header = options.header_row or _find_header(top, filled, sheet.name)
    if header not in filled.index:
        raise InputError(f"{sheet.name}: --header-row {header} is empty or past the last row.")
    below = {number: row for number, row in top.items() if number > header}
    valued = _value_columns(list(below.values()))
    names, extra = _column_names(filled, header, below, valued, sheet.name)
    body = filled.loc[max([header, *extra]) + 1 :]
    skipped = {
        "above the header; --header-row overrides": filled.index[filled.index < header],
        "empty": cells.index[blank & (cells.index > header) & (cells.index < filled.index[-1])],
        "comments": body.index.intersection(comments),
        "the header again": _repeats(body, [filled.loc[number] for number in (header, *extra)]),
    }
    if options.last_row is None:
        skipped["notes or totals; --last-row overrides"] = _footer_rows(body, valued)
    for reason, rows in skipped.items():
        if len(rows):
            journal.note(f"{sheet.name}: skipped {list_rows(rows)} ({reason}).")
            body = body.drop(index=body.index.intersection(rows))
    if body.empty:
        raise InputError(f"{sheet.name}: no data rows follow the header in row {header}.")
    _check_width(body, sheet, header)
    return _label(body, names, sheet.name)


def _blank_rows(cells: pd.DataFrame) -> np.ndarray:
    """Flag the empty rows. Each column is searched only where those before it were empty."""
    candidates = np.arange(len(cells))
    for _, column in cells.items():
        candidates = candidates[column.to_numpy()[candidates] == ""]
    blank = np.zeros(len(cells), dtype=bool)
    blank[candidates] = True
    return blank


def _comment_rows(filled: pd.DataFrame) -> pd.Index:
    """Find the rows that start with "#". A well called "#3" has values beside it."""
    marked = [
        position
        for position, cell in enumerate(filled.iloc[:, 0].to_numpy())
        if cell.__class__ is str and cell.startswith(("#", "```"))
    ]
    rows = filled.iloc[marked]
    is_comment = [
        bool(re.match(r"#+\s+\D|#+$", row[0])) or not any(map(is_value, row[1:]))
        for row in rows.to_numpy()
    ]
    return rows.index[np.array(is_comment, dtype=bool)]


def _sample(filled: pd.DataFrame, comments: pd.Index, start: int | None) -> dict[int, Row]:
    rows = filled.loc[start:].iloc[: SAMPLE_ROWS // 2 + len(comments)]
    rows = rows.drop(index=rows.index.intersection(comments))
    return dict(zip(rows.index, rows.to_numpy().tolist(), strict=True))


def _value_columns(rows: list[Row]) -> list[int]:
    """Return the columns that hold numbers or dates more often than words."""
    return [
        position
        for position, column in enumerate(zip(*rows, strict=True))
        if (values := sum(map(is_value, column))) and values >= sum(map(is_word, column))
    ]


def _is_units_row(row: Row) -> bool:
    texts = [text for text in map(cell_text, row) if text]
    if all(_RDB_FORMAT.fullmatch(text) for text in texts):
        return any(len(text) > 1 for text in texts)
    # "EC (mg/L)" is a name, and "mg/L" a unit.
    units = sum(map(is_unit, texts))
    return not any(map(is_value, row)) and units > 0 and 3 * units >= sum(map(is_word, row))


def _find_header(top: dict[int, Row], filled: pd.DataFrame, file: str) -> int:
    """Choose the row with the most distinct names; of several, the one with data under it."""
    rows = {number: row for number, row in top.items() if not _is_units_row(row)} or top
    counts = Counter(i for row in rows.values() for i, cell in enumerate(row) if cell != "")
    used = [position for position, count in counts.items() if count > 0.3 * len(rows)]
    following = dict(zip(rows, list(rows.values())[1:], strict=False))

    def score(number: int) -> tuple[int, int]:
        names = {cell_text(rows[number][i]) for i in used if is_word(rows[number][i])}
        return len(names), sum(map(is_value, following.get(number, ())))

    best = max(following or rows, key=score, default=None)
    if best is not None:
        best = next(number for number in rows if rows[number] == rows[best])
        valued = _value_columns([row for number, row in rows.items() if number > best])
        if not valued or any(is_word(rows[best][position]) for position in valued):
            return (
                best if valued else min(best, *(n for n in rows if score(n)[0] == score(best)[0]))
            )
    above = filled.index[filled.index < min(top, default=np.inf)]
    if len(above) and sum(filled.loc[above[-1]] != "") >= len(used):
        return int(above[-1])  # "# x,y,rain", as NumPy writes a header
    raise InputError(
        f"{file}: no row of column names was found above the data. Add one, or give --header-row."
    )


def _column_names(
    filled: pd.DataFrame, header: int, below: dict[int, Row], valued: list[int], file: str
) -> tuple[list[str], list[int]]:
    """Return the names, and the rows under the header that went into them."""
    names = [" ".join(cell_text(cell).split()) for cell in filled.loc[header]]
    names[0] = re.sub(r"^#\s*(?=\w)", "", names[0])
    if header - 1 in filled.index and sum(filled.loc[header - 1] != "") > 1:
        # A name merged over two rows is stored in the upper one.
        upper = map(cell_text, filled.loc[header - 1])
        names = [name or above for name, above in zip(names, upper, strict=True)]
    extra = []
    for number, row in list(below.items())[:2]:
        texts = [" ".join(cell_text(cell).split()) for cell in row]
        pairs = list(zip(names, texts, strict=True))
        if all(_RDB_FORMAT.fullmatch(text) for text in texts if text) and _is_units_row(row):
            journal.note(f"{file}: skipped row {number} (the field widths of USGS RDB).")
        elif valued and _is_units_row(row):
            names = [_with_unit(name, text) for name, text in pairs]
            journal.note(f"{file}: row {number} holds units, which were added to the names.")
        elif not any(map(is_value, row)) and any(texts[i] and not names[i] for i in valued):
            names = [text or name for name, text in pairs]
            journal.note(f"{file}: the names are in rows {header} and {number}.")
        else:
            break
        extra.append(number)
    return names, extra


def _with_unit(name: str, cell: str) -> str:
    unit = cell[1:-1] if cell.startswith(("(", "[")) and cell.endswith((")", "]")) else cell
    if not name or not is_word(unit) or unit.casefold() in ("unit", "units") or unit in name:
        return name
    return f"{name} ({unit})"


def _repeats(body: pd.DataFrame, header_rows: list[pd.Series]) -> pd.Index:
    """Find the header again further down, as joined files have it."""
    found = body.index[:0]
    for header in header_rows:
        named = header[header != ""]
        same = body[body[named.index[0]].to_numpy() == named.iloc[0]]
        found = found.union(same.index[(same[named.index] == named).all(axis=1)])
    return found


def _footer_rows(body: pd.DataFrame, valued: list[int]) -> pd.Index:
    """Find the footnotes and summary rows under the data."""
    tail = body.iloc[1:].iloc[-SAMPLE_ROWS:]
    rows = tail.to_numpy().tolist()
    end = len(rows)
    while end and _is_footer(
        rows[end - 1], valued, after_gap=_after_gap(body, tail.index[end - 1])
    ):
        end -= 1
    return tail.index[end:]


def _after_gap(body: pd.DataFrame, number: int) -> bool:
    """Tell whether an empty row stands between this row and the bulk of the table."""
    middle = len(body) // 2
    return bool(number - body.index[middle] > body.index.get_loc(number) - middle >= 0)


def _is_footer(row: Row, valued: list[int], after_gap: bool) -> bool:
    texts = [text for text in map(cell_text, row) if text]
    if not texts or _SUMMARY.fullmatch(texts[0]):
        return True
    first = next(position for position, cell in enumerate(row) if cell_text(cell))
    if not is_word(row[first]):
        return False
    labelled = texts[0].endswith(":") or (after_gap and first in valued and len(texts) <= 2)
    if any(is_value(row[position]) for position in valued) or (not valued and len(texts) > 1):
        return labelled
    # A station with no results is a row of data; a sentence is not.
    prose = len(texts[0].split()) > 3 or bool(re.search(r"[:=©]|^\*", texts[0]))
    return labelled or prose or (len(row) > 1 and (after_gap or first in valued))


def _check_width(body: pd.DataFrame, sheet: Sheet, header: int) -> None:
    """Stop at a row that an unquoted separator has shifted to the right."""
    beyond = body.iloc[:, sheet.widths.get(header, body.shape[1]) :]
    shifted = beyond.index[(beyond != "").any(axis=1)]
    if len(shifted):
        raise InputError(f"{sheet.name}: {too_many_fields(shifted[0], sheet.separator)}")


def _label(body: pd.DataFrame, names: list[str], file: str) -> pd.DataFrame:
    """Name the columns, leaving out those with neither a name nor a value."""
    kept = [i for i, name in enumerate(names) if name or (body.iloc[:, i] != "").any()]
    labels = distinct_names([names[i] or f"column {i + 1}" for i in kept], file)
    return body.iloc[:, kept].set_axis(labels, axis=1).rename_axis("row")


def distinct_names(names: list[str], file: str) -> list[str]:
    """Number the repeats of a name."""
    taken = set(names)
    distinct: dict[str, None] = {}
    for name in names:
        label, copy = name, 1
        while label in distinct or (copy > 1 and label in taken):
            copy += 1
            label = f"{name} #{copy}"
        if copy > 1:
            journal.warn(f"{file}: more than one column is called {name!r}; one is now {label!r}.")
        distinct[label] = None
    return list(distinct)
