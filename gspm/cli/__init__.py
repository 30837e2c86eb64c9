"""The `gspm` command. Each subcommand is `command` in a module of its own name."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from gspm import __version__
from gspm.errors import GspmError

COMMANDS = ("map", "check", "terrain", "predict", "regress", "forecast", "wqi", "example", "qgis")


class UserError(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f"gspm.cli.{name}").command if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GspmError as error:
            raise UserError(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gspm")
def main() -> None:
    """Susceptibility and potential maps, and water quality prediction, with ANFIS."""


def run() -> None:
    """Be the `gspm` program."""
    # The libraries make a million objects that live until exit; collecting them only costs time.
    gc.set_threshold(100_000)
    # A Windows pipe may have no code for a letter in a user's names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main(prog_name="gspm")
    finally:
        gc.freeze()
