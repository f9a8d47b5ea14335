import json
import os

import pytest

from msnb import InputError
from msnb._output import STARTED_IN, find_input
from msnb.cli import main
from msnb.reports import _notebooks, copy_notebooks


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """The options that JupyterLab would have been started with."""
    options = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", options.extend)
    return options


@pytest.mark.parametrize(
    ("words", "folder", "passed_on"),
    [
        ("--port 18932", "msnb-notebooks", "--port 18932"),
        ("--port 18932 mine", "mine", "--port 18932"),
        ("--no-browser mine --port=1", "mine", "--no-browser --port=1"),
        ("mine --ServerApp.token abc", "mine", "--ServerApp.token abc"),
    ],
)
def test_an_options_value_is_no_folder(launched, tmp_path, words, folder, passed_on):
    assert main(["lab", *words.split()]) == 0
    assert [path.name for path in tmp_path.iterdir()] == [folder]
    assert launched[1:] == passed_on.split()


def test_a_file_is_found_where_the_command_was_typed(launched, tmp_path):
    (tmp_path / "study.csv").touch()
    main(["lab"])
    assert os.environ[STARTED_IN] == str(tmp_path)
    assert find_input("study.csv") == tmp_path / "study.csv"
    with pytest.raises(InputError, match=f"in '{tmp_path / 'msnb-notebooks'}' or '{tmp_path}'"):
        find_input("other.csv")


def rewrite(path, change):
    notebook = json.loads(path.read_bytes())
    change(notebook)
    path.write_text(json.dumps(notebook))


def test_an_upgrade_refreshes_untouched_notebooks_and_keeps_the_others(
    tmp_path, monkeypatch, capsys
):
    series = copy_notebooks(tmp_path / "installed")[:5]
    monkeypatch.setattr(_notebooks, "bundled", lambda: series)
    untouched, opened, edited, run, deleted = copy_notebooks(tmp_path / "mine")
    rewrite(opened, lambda notebook: notebook["metadata"]["language_info"].update(version="3"))
    rewrite(edited, lambda notebook: notebook["cells"][0]["source"].append("My note"))
    rewrite(run, lambda notebook: notebook["cells"][1].update(outputs=[{}]))
    deleted.unlink()
    mine = edited.read_bytes(), run.read_bytes()
    for path in series:
        rewrite(path, lambda notebook: notebook["cells"][0]["source"].append("Upgraded"))
    copy_notebooks(tmp_path / "mine")
    assert all("Upgraded" in path.read_text() for path in (untouched, opened, deleted))
    assert (edited.read_bytes(), run.read_bytes()) == mine
    assert f"'{edited.name}', '{run.name}'." in capsys.readouterr().err
