"""Options that the study commands share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Join click options into one decorator that keeps their order in the help."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


# Every default is None, so that a flag which is not given leaves the study file's value alone.
run_options = options(
    click.option("-o", "--output", metavar="DIR", help="Folder for the result."),
    click.option("--seed", type=int, help="Seed of every random draw.  [default: 0]"),
    click.option("--jobs", type=int, help="Threads.  [default: all cores]"),
    click.option("--memory", metavar="SIZE", help="Memory budget, such as 2GB."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler."),
    click.option("--overwrite", is_flag=True, default=None, help="Replace an earlier result."),
    click.option("--quiet", is_flag=True, help="Print only warnings and errors."),
)


def split_study(arguments: Sequence[str]) -> tuple[str | None, list[str]]:
    """Separate the study file, if there is one, from the other positional arguments."""
    studies = [argument for argument in arguments if argument.lower().endswith(".toml")]
    if len(studies) > 1:
        raise click.UsageError(f"Give one study file, not {len(studies)}.")
    return next(iter(studies), None), [other for other in arguments if other not in studies]


def split_table(arguments: Sequence[str]) -> tuple[str | None, str | None]:
    """Return the study file and the one table. Either may be missing."""
    study, tables = split_study(arguments)
    if len(tables) > 1:
        raise click.UsageError(f"Give one table, not {len(tables)}: {', '.join(tables)}.")
    return study, next(iter(tables), None)


def require_output(study: str | None, output: str | None) -> None:
    if not study and not output:
        raise click.UsageError("Say where the result goes, with -o DIR.")
