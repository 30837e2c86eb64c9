import subprocess
import sys
from pathlib import Path

import pytest

WORKFLOWS = sorted((Path(__file__).parents[2] / "workflows").glob("*.toml"))


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from gspm.cli import main; main(['--help'], standalone_mode=False);"
        "sys.exit(' '.join({'numpy', 'pandas', 'pydantic'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "forecast" in done.stdout


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.stem)
def test_an_example_brings_all_its_inputs(workflow, tmp_path, gspm_cli):
    gspm_cli("example", workflow.stem, tmp_path)
    text = (tmp_path / workflow.name).read_text()
    named = [part.split(":")[0] for part in text.split('"')[1::2] if part.startswith("data/")]
    assert named
    assert "../" not in text
    assert all((tmp_path / name).is_file() for name in named)


def test_an_example_does_not_replace_an_edited_study(tmp_path, gspm_cli):
    (tmp_path / "springs.toml").write_text("mine")
    assert "springs.toml exists" in gspm_cli("example", "springs", tmp_path, exits=2).output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
