import errno
import subprocess
import sys
from pathlib import Path

import pytest

from gspm.errors import OutputError
from gspm.io.output import building


def write(destination, text, overwrite=True, names=("map.tif", "map.qml")):
    with building(destination, overwrite) as output:
        for name in names:
            (output.folder / name).write_text(text)
    return output.folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def out(tmp_path):
    return write(tmp_path / "out", "old", names=("map.tif", "map.qml", "extra.csv"))


def test_a_result_is_replaced_only_on_request(out):
    with pytest.raises(OutputError, match="--overwrite"):
        write(out, "new", overwrite=False)
    assert contents(write(out, "new")) == {"map.tif": "new", "map.qml": "new"}
    assert [path.name for path in out.parent.iterdir()] == ["out"]


def test_what_the_user_added_or_edited_survives_every_rerun(out):
    (out / "notes").mkdir()
    (out / "notes/field.txt").write_text("mine")
    (out / "map.tif.ovr").write_text("stale pyramids")
    for edit in ("first style", "second style"):
        (out / "map.qml").write_text(edit)
        write(out, "new")
    assert contents(out) == {
        "map.tif": "new",
        "map.qml": "new",
        "notes/field.txt": "mine",
        "kept/map.tif.ovr": "stale pyramids",
        "kept/map.qml": "first style",
        "kept/map-2.qml": "second style",
    }


@pytest.mark.parametrize(
    ("fault", "reported"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), OutputError)],
)
def test_a_failed_run_leaves_the_earlier_result_and_nothing_else(out, fault, reported):
    before = contents(out.parent)
    with pytest.raises(reported), building(out, True) as output:
        (output.folder / "map.tif").write_text("half")
        raise fault
    assert contents(out.parent) == before


@pytest.mark.parametrize("renames", [0, 1])
def test_a_kill_around_the_swap_loses_nothing(out, renames):
    script = f"""
import os, pathlib
from gspm.io.output import building
rename, left = pathlib.Path.rename, [0] * {renames}
pathlib.Path.rename = lambda *paths: (left.pop(), rename(*paths)) if left else os._exit(9)
with building(pathlib.Path({str(out)!r}), True) as output:
    (output.folder / "map.tif").write_text("new")
"""
    before = contents(out.parent)
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    with pytest.raises(OutputError, match="not empty"):
        write(out, "new", overwrite=False)
    assert contents(out.parent) == before


def test_a_locked_result_is_kept_beside_the_new_one(out, monkeypatch):
    rename = Path.rename

    def locked(path, target):
        if path == out:
            raise PermissionError("open in another program")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", locked)
    assert contents(write(out, "new"))["map.tif"] == "new"
    assert contents(out)["map.tif"] == "old"


def test_two_runs_cannot_write_one_folder(out):
    with building(out, True), pytest.raises(OutputError, match="Another run"):
        write(out, "new")
