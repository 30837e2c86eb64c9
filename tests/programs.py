"""Real QGIS and a real browser. Tests skip without them, unless GSPM_TEST_PROGRAMS=1."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent.parent / "sample_data"
QGIS_PYTHON = os.environ.get("GSPM_TEST_QGIS_PYTHON", "/usr/bin/python3")


def _absent(program):
    stop = pytest.fail if os.environ.get("GSPM_TEST_PROGRAMS") == "1" else pytest.skip
    stop(f"{program} is not installed")


def chromium():
    return shutil.which("chromium") or _absent("Chromium")


@cache
def _has_qgis():
    probe = [QGIS_PYTHON, "-I", "-c", "import qgis.core"]
    return Path(QGIS_PYTHON).exists() and not subprocess.run(probe, capture_output=True).returncode


def require_qgis():
    if not _has_qgis():
        _absent("QGIS")


def run_in_qgis(script, home, *arguments):
    """Run a script in QGIS's own Python, with `home` for its settings, and read its JSON."""
    require_qgis()
    places = {"XDG_RUNTIME_DIR": str(home), "QGIS_CUSTOM_CONFIG_PATH": str(home)}
    done = subprocess.run(
        [QGIS_PYTHON, "-I", "-B", script, *arguments],
        env=os.environ | places | {"QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])
