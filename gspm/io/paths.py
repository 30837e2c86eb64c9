"""Paths as users type them in settings, and fingerprints of what they point to."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo


def _anchor(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str | Path):
        return value
    # Study files travel between Windows and other systems; "/" works on all of them.
    path = Path(str(value).replace("\\", "/")).expanduser()
    return ((info.context or {}).get("folder", Path()) / path).absolute()


InputPath = Annotated[Path, BeforeValidator(_anchor)]
"""A path made absolute: from the study file's folder if it came from one, else from here."""


def fingerprint(path: Path) -> str:
    """Return the SHA-256 of a file, or of the names and contents of a folder's files."""
    if path.is_dir():
        listing = [(file.name, fingerprint(file)) for file in path.iterdir() if file.is_file()]
        return hashlib.sha256(ascii(sorted(listing)).encode()).hexdigest()
    status = path.stat()
    return _digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=1024)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
