"""The one writer of CSV files."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gspm.io.tables.cells import cell_text

_ROWS_AT_ONCE = 100_000
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^#')


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame's columns, without its index, as a CSV that is safe to open in Excel.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which
    `read_table` removes. The file is UTF-8, with a byte-order mark only if it holds more
    than ASCII: Excel needs the mark then, and plain parsers trip over it otherwise.
    """
    header = [_field(name) for name in frame.columns]
    columns = [_distinct_fields(column) for _, column in frame.items()]
    texts: list[Any] = [header, *(fields for _, fields in columns)]
    encoding = "ascii" if all("".join(fields).isascii() for fields in texts) else "utf-8-sig"
    with Path(path).open("w", encoding=encoding, newline="") as file:
        file.write(",".join(header) + "\n")
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            block = [fields[codes[rows]].tolist() for codes, fields in columns]
            file.write("\n".join(map(",".join, zip(*block, strict=True))) + "\n")


def _distinct_fields(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Format each distinct value once. The last field, which code -1 picks, is the gap."""
    codes, distinct = pd.factorize(column)
    if pd.api.types.is_datetime64_any_dtype(column):
        fields = list(distinct.astype(str))
    elif column.dtype == np.float32:
        fields = distinct.to_numpy().astype(str).tolist()
    elif pd.api.types.is_numeric_dtype(column):
        fields = list(map(repr, distinct.tolist()))
    else:
        fields = [_field(cell) for cell in distinct.to_numpy(object)]
    return codes.astype(np.int32), np.array([*fields, ""], dtype=object)


def _field(cell: Any) -> str:
    text = cell_text(cell)
    if text.startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
