"""The flags that say how a table is read."""

from typing import Any

import click

from gspm.cli.common import options

_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_NAMES = (
    "encoding sheet separator header_row last_row decimal missing censored day_first "
    "date_format long"
)

table_options = options(
    click.option("--encoding", metavar="NAME", help="Encoding of a text table, such as cp1252."),
    click.option("--sheet", metavar="NAME", help="Sheet of a workbook, by name or position."),
    click.option("--separator", metavar="CHAR", help="Field separator, or tab or space."),
    click.option("--header-row", type=int, metavar="N", help="Row that holds the column names."),
    click.option("--last-row", type=int, metavar="N", help="Last row that holds data."),
    click.option(
        "--decimal",
        type=click.Choice(list(_DECIMAL_MARKS)),
        metavar="[point|comma]",
        help="Decimal mark.",
    ),
    click.option(
        "--missing", multiple=True, metavar="TEXT", help="A cell value that marks a gap. Repeats."
    ),
    click.option(
        "--censored",
        type=click.Choice(["half", "limit", "zero", "missing"]),
        help="What a result such as <0.05 becomes.  [default: half]",
    ),
    click.option(
        "--day-first/--month-first", default=None, help="Order in dates such as 01/02/2024."
    ),
    click.option("--date-format", metavar="FORMAT", help="Format of dates, such as %y%m%d."),
    click.option(
        "--long",
        nargs=2,
        metavar="PARAMETER VALUE",
        help="The two columns by which a long table is pivoted.",
    ),
)


def table_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """Take the table flags out of `flags`, and return those that were given as settings."""
    taken = {name: flags.pop(name) for name in _NAMES.split()}
    taken["decimal"] = _DECIMAL_MARKS.get(taken["decimal"])
    return {name: value for name, value in taken.items() if value not in (None, ())}
