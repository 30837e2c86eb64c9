"""Saved models: versioned JSON and arrays. Opening one runs no code from the file."""

import json
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np

from gspm.errors import InputError

FORMAT_VERSION = 1
T = TypeVar("T", bound=type)

_STORABLE: dict[str, type] = {}


def storable(cls: T) -> T:
    """Allow a class in saved models.

    Its name and the names of its attributes become part of the format. Attributes may hold
    numbers, text, arrays, lists, tuples, dicts and other storable objects.
    """
    _STORABLE[cls.__name__] = cls
    return cls


def write_model(path: Path, model: Any, *, inline: bool = False) -> None:
    """Write `model` to a JSON file, with its arrays inline or in a `.npz` file beside it."""
    arrays: dict[str, Any] = {}
    content = _encode(model, None if inline else arrays)
    document = {"format": "gspm-model", "version": FORMAT_VERSION, "model": content}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, ensure_ascii=False, allow_nan=False), encoding="utf-8")
    if arrays:
        np.savez(path.with_suffix(".npz"), **arrays)


def read_model(path: Path) -> Any:
    """Read what `write_model` wrote. The modules of its classes must be imported already."""
    try:
        document = json.loads(path.read_bytes())
        if document["version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {document['version']}, and this gspm reads up to "
                f"{FORMAT_VERSION}. Upgrade gspm."
            )
        arrays = {}
        if path.with_suffix(".npz").exists():
            with path.with_suffix(".npz").open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
        return _decode(document["model"], arrays)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise InputError(f"{path} is not a whole model saved by gspm ({error!r}).") from error


def _encode(value: Any, arrays: dict[str, Any] | None) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": [_encode(list(pair), arrays) for pair in value.items()]}
    if isinstance(value, np.ndarray):
        if arrays is None or value.dtype == object:
            values = _encode(value.ravel().tolist(), arrays)
            return {"array": values, "dtype": value.dtype.str, "shape": value.shape}
        # An array that stands in several places is stored once.
        key = next((key for key, stored in arrays.items() if stored is value), str(len(arrays)))
        arrays[key] = value
        return {"stored": key}
    name = type(value).__name__
    if _STORABLE.get(name) is not type(value):
        raise InputError(f"The model holds a {name}, which cannot be saved.")
    return {"class": name, "state": {k: _encode(v, arrays) for k, v in vars(value).items()}}


def _decode(value: Any, arrays: dict[str, Any]) -> Any:
    match value:
        case list():
            return [_decode(item, arrays) for item in value]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": pairs}:
            return dict(_decode(pairs, arrays))
        case {"array": items, "dtype": dtype, "shape": shape}:
            return np.array(_decode(items, arrays), dtype=dtype).reshape(shape)
        case {"stored": key}:
            return arrays[key]
        case {"class": name, "state": state}:
            instance: object = object.__new__(_STORABLE[name])
            vars(instance).update({k: _decode(v, arrays) for k, v in state.items()})
            return instance
    return value
