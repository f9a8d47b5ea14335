"""The explorer in JupyterLab, in a real browser."""

import json
import re
import subprocess
import sys
from base64 import b64decode
from io import BytesIO

import nbformat
import pandas as pd
import pytest

from benchmarks.lab import chromium_path, open_lab
from msnb.reports import _notebooks
from msnb.reports._records import records

pytestmark = pytest.mark.slow

# What a user typed in each parameters cell. Those that decide the study must reach papermill.
EDITS = {
    "05": {},
    "06": {"dataset": "iris", "random_state": 3},
    "07": {"axis_range": [200, 500], "random_state": 4},
    "08": {"n_partitions": 2, "random_state": 5},
}
QUICK = {"n_splits": 2, "n_permutations": 2, "n_random": 2000}
EXPLORERS_OWN = """
import gc, msnb
(own,) = [each for each in gc.get_objects() if type(each) is msnb.widgets.RDPExplorer]
own.view.to_frame().to_csv("explorer.csv")
projection.to_frame().to_csv("pasted.csv")
f"Compared. {projection.headline()}"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mes carnets é")


@pytest.fixture(scope="module")
def lab(folder, missing):
    if not chromium_path():
        missing("Chromium or Playwright is not installed")
    with open_lab(folder) as opened:
        opened.notebook.locator("h1", has_text="pure noise").wait_for()
        yield opened


def quick(source):
    return {name: value for name, value in QUICK.items() if name in _notebooks.defaults(source)}


def run_edited(lab, folder, number, name):
    (source,) = _notebooks.find([number])
    notebook = nbformat.read(source, as_version=4)
    cell = next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    for parameter, value in (EDITS[number] | quick(source)).items():
        cell.source += f"\n{parameter} = {value!r}"
    nbformat.write(notebook, folder / f"{name}.ipynb")
    lab.run_notebook(name)
    return source


def change_the_view(lab, number):
    control = lab.notebook.get_by_label
    before = lab.status()
    for name in lab.click_samples(2):
        assert name in lab.status(after=before)
    before = lab.status()
    control("Metric").select_option(label="cityblock")
    before = lab.status(after=before)
    control("Features").fill("2-4" if number in ("05", "06") else "all")
    control("Features").press("Enter")
    before = lab.status(after=before)
    control("Three references" if number == "08" else "Place the separator by beta").check()
    lab.status(after=before)
    control("Zoom to the margin").check()


@pytest.mark.parametrize("number", EDITS)
def test_the_widget_its_code_and_its_parameters_give_one_view(lab, folder, number):
    source = run_edited(lab, folder, number, f"edited {number}")
    change_the_view(lab, number)
    lab.notebook.get_by_role("button", name="Show code").click()
    blocks = lab.notebook.locator(".widget-html pre")
    blocks.first.wait_for()
    code, parameters = blocks.all_inner_texts()
    assert "zoom=True" in code
    assert json.loads(parameters)["zoom"] is True

    lab.run_new_cell(code)
    lab.run_new_cell(EXPLORERS_OWN)
    assert lab.status() in lab.notebook.locator("pre", has_text="Compared. From").inner_text()
    assert lab.complaints() == []

    options = ["-y", parameters, "-y", json.dumps(quick(source))]
    command = [sys.executable, "-m", "papermill", source, folder / "batch.ipynb", *options]
    subprocess.run(command, check=True, capture_output=True)
    files = records(nbformat.read(folder / "batch.ipynb", as_version=4), "file")
    (saved,) = [b64decode(each["content"]) for each in files if each["name"] == "coordinates.csv"]
    batch = pd.read_csv(BytesIO(saved)).drop(columns="simulated", errors="ignore")
    for name in ("explorer.csv", "pasted.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(folder / name), batch, rtol=1e-9)


def test_a_reopened_notebook_says_to_run_the_cell(lab, folder):
    run_edited(lab, folder, "05", "reopened")
    lab.status()
    hint = lab.notebook.get_by_text(re.compile("Run this cell"))
    assert not hint.is_visible()
    lab.reopen()
    error = lab.notebook.get_by_text("model not found")
    error.wait_for(state="attached")
    assert hint.is_visible()
    assert not error.is_visible()
