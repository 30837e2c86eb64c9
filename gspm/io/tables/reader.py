"""Open a file or a data frame as a `Table`."""

from pathlib import Path

import pandas as pd

from gspm.errors import InputError
from gspm.io.tables.cells import cell_text
from gspm.io.tables.layout import distinct_names, extract_table
from gspm.io.tables.options import TableOptions
from gspm.io.tables.sheets import read_sheet
from gspm.io.tables.table import Table


def read_table(source: Path | str | pd.DataFrame, options: TableOptions | None = None) -> Table:
    """Read a table as people and programs really save it.

    Titles, comments, a units row, empty rows, footnotes and totals are set aside. Each
    guess is noted in the journal, and what cannot be settled raises `InputError`.

    Parameters
    ----------
    source
        A delimited text file, USGS RDB, an Excel or OpenDocument workbook, or a data frame.
        A frame's rows keep their labels if those are distinct integers.
    options
        Settings that override the guesses.

    Examples
    --------
    >>> table = read_table(pd.DataFrame({"Lead (µg/L)": ["4,5", "<1", "n/a"]}))
    >>> table.numbers("lead").tolist()
    [4.5, 0.5, nan]
    """
    options = options or TableOptions()
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, options)
    sheet = read_sheet(Path(source), options)
    frame = extract_table(sheet, options)
    return Table(sheet.name, frame, options, sheet.separator, sheet.other_sheets)


def _from_frame(source: pd.DataFrame, options: TableOptions) -> Table:
    name, frame = "the data frame", pd.DataFrame(source)
    if frame.empty:
        raise InputError(f"{name}: the table is empty.")
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("date")
    if any(level not in (None, "row", *frame.columns) for level in frame.index.names):
        frame = frame.reset_index()
    if not (pd.api.types.is_integer_dtype(frame.index) and frame.index.is_unique):
        frame = frame.reset_index(drop=True)
    names = distinct_names([cell_text(column) for column in frame.columns], name)
    return Table(name, frame.set_axis(names, axis=1).rename_axis("row"), options)
