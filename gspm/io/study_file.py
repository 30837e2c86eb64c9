"""Study files: TOML in, TOML out."""

import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from charset_normalizer import from_bytes

from gspm.errors import InputError

# Comments and 'literal' strings are matched too, so that quotes inside them are left alone.
_COMMENT_OR_STRING = re.compile(r"""\s|#.*|'[^'\n]*'|"((?:\\.|[^"\\\n])*\\?)\"""")
_MEANT_ESCAPES = re.compile(r'(?:[^\\]|\\\\|\\"|\\u[0-9A-Fa-f]{4})*')


def read_study(path: Path) -> dict[str, Any]:
    """Read a study file. A backslash typed in a Windows path is taken as a backslash."""
    try:
        text = str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16"]).best() or "")
        lines = (_COMMENT_OR_STRING.sub(_literal, line) + "\n" for line in text.splitlines())
        settings = tomllib.loads("".join(lines))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write each setting as name = "text" or name = 1.5.'
        ) from error
    if not settings:
        raise InputError(f"{path} holds no settings, or is not saved as UTF-8.")
    return settings


def _literal(match: re.Match[str]) -> str:
    r"""Keep TOML from reading the "\n" of "data\new.tif" as a line break."""
    if match[0].isspace():
        return " "  # Text pasted from a web page has no-break spaces.
    text = match[1]
    if text is None or _MEANT_ESCAPES.fullmatch(text):
        return match[0]
    return '"' + text.replace("\\", "\\\\") + '"'


def write_study(path: Path, settings: dict[str, Any]) -> None:
    path.write_text(tomli_w.dumps(settings), encoding="utf-8")
