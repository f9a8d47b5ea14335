"""The series at full size, and on studies other than its own."""

import json
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

import msnb
from msnb.cli import main
from msnb.reports import _notebooks, run_notebooks

pytestmark = pytest.mark.slow

TAKING_A_STUDY = [path.stem for path in _notebooks.bundled()[1:]]
QUICK = {"n_splits": "5", "n_permutations": "19", "n_random": "5000", "n_rounds": "100"}


def stray_output(folder):
    notebooks = (nbformat.read(path, as_version=4) for path in folder.glob("*.ipynb"))
    outputs = (o for each in notebooks for cell in each.cells for o in cell.get("outputs", []))
    return [output.text for output in outputs if output.output_type == "stream"]


@pytest.mark.usefixtures("ovarian")
def test_the_whole_series_at_full_size(tmp_path):
    assert main(["run", "--out", str(tmp_path)]) == 0
    index = (tmp_path / "index.html").read_text("utf-8")
    assert index.count("<img") == len(_notebooks.bundled())
    assert "ovarian, real data" in index
    assert "<td>Slide 26</td><td>Errors in 248, genes chosen on all samples</td><td>1</td>" in index
    assert stray_output(tmp_path) == []
    for page in tmp_path.glob("*.html"):
        assert not re.search(
            r'<(script|img|link)[^>]* (src|href)="(?!data:)', page.read_text("utf-8")
        )
    assert len(pd.read_csv(tmp_path / "02_classifier_comparison/errors.csv").repeat.unique()) == 50


def test_a_stand_in_says_so_everywhere(tmp_path, monkeypatch):
    monkeypatch.setenv("MSNB_DATA", str(tmp_path / "empty"))
    assert run_notebooks(["02"], {"n_splits": "5"}, tmp_path) == {}
    index = (tmp_path / "index.html").read_text("utf-8")
    assert "ovarian-simulated, simulated data" in index
    assert "Published" not in index
    assert "uses simulated data" in next(tmp_path.glob("02*.html")).read_text("utf-8")
    tables = list(tmp_path.glob("02*/*.csv"))
    assert tables
    assert all(pd.read_csv(table).simulated.all() for table in tables)


def test_the_prostate_notebook_on_real_peaks(tmp_path, real_study):
    real_study("prostate-evms")
    assert run_notebooks(["08"], {"dataset": "prostate-evms"}, tmp_path) == {}
    assert "prostate-evms, real data" in (tmp_path / "index.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "08_rdp_prostate/accuracy.csv").validation.min() > 0.7


def test_every_notebook_takes_a_file_with_replicates_gaps_and_three_classes(tmp_path):
    sizes = {"<b>x</b>": 14, "$a_b$": 12, "=1+1": 10}
    data = msnb.datasets.simulate_spectra(sizes, 1500, replicates=2).data
    table = pd.DataFrame(data.X, data.samples.index, data.axis)
    table.iloc[3, 100] = None
    table.insert(0, "Patient", data.samples["subject"])
    table.insert(0, "Group", data.y)
    table.to_csv(path := tmp_path / "simulated étude.csv")
    assert run_notebooks(TAKING_A_STUDY, QUICK | {"dataset": str(path)}, tmp_path / "out") == {}
    assert stray_output(tmp_path / "out") == []
    assert not any("<b>x</b>" in p.read_text("utf-8") for p in tmp_path.glob("out/*.html"))


def test_plain_papermill(tmp_path):
    source, target = _notebooks.find(["12"])[0], tmp_path / "out.ipynb"
    command = [sys.executable, "-m", "papermill", source, target, "-p", "dataset", "iris"]
    subprocess.run(command, check=True, capture_output=True)
    assert main(["report", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "out/summary.json").read_bytes())["study"] == "iris"
