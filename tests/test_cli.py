"""`msnb audit` and `msnb predict`, from files to files."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from msnb.cli import main

ODD = ["<b>x</b>", "$a_b$", "=1+1"]


@pytest.fixture(scope="module")
def audited(tmp_path_factory, shifted):
    folder, data = tmp_path_factory.mktemp("mon étude "), shifted(p=60, effect=3)
    table = pd.DataFrame(data.X, [*ODD, *range(37)], [*ODD, *data.features[3:]])
    table.insert(0, "Group", np.where(data.y == "a", "<i>ill", "=well"))
    table.to_csv(folder / "study.csv", sep=";", decimal=",")
    assert main(["audit", str(folder / "study.csv"), "--out", str(folder / "audit")]) == 0
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_summary(audited):
    summary = json.loads((audited / "audit/summary.json").read_bytes())
    assert (summary["verdict"], summary["p_value"]) == ("supported", 0.005)
    assert summary["interval"][0] <= summary["balanced_error"] <= summary["interval"][1] < 0.5
    assert all({"check", "message"} <= set(each) for each in summary["findings"])


def test_the_page_opens_with_the_verdict_and_needs_no_network(audited):
    page = (audited / "audit/index.html").read_text("utf-8")
    assert page.index("Supported: the classes") < page.index("<h2")
    assert not re.search(r'<script|(src|href)="(https?:)?//', page)
    assert page.count("<img") >= 7


def test_names_stay_text(audited):
    page = (audited / "audit/index.html").read_text("utf-8")
    assert "&lt;i&gt;ill" in page
    assert not re.search("<b>x|<i>ill", page)
    names = pd.read_csv(audited / "audit/doubtful_labels.csv")["sample"]
    assert {"<b>x</b>", "$a_b$", "'=1+1"} <= set(names)
    for path in (audited / "audit").glob("*.csv"):
        assert not re.search(r'(^|,)"?=', path.read_text("utf-8-sig"), re.MULTILINE)


def test_predict_prints_csv(audited, capsys):
    assert main(["predict", str(audited / "audit/model.npz"), str(audited / "study.csv")]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(table) == ["sample", "class", "p(<i>ill)", "p(=well)", "reject"]
    assert table["class"].tolist() == ["<i>ill"] * 20 + ["'=well"] * 20


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,class,g,h\na,x,1,2\nb,x,2,2\nc,x,3,1\n", "only one class, 'x'"),
        ("id,class,g,h\na,x,1,2\nb,x,2,2\nc,y,3,1\n", "Class 'y' has 1 subject"),
        ("", "'bad.csv' is empty"),
    ],
    ids=["one class", "a class of one", "empty"],
)
def test_bad_input_gets_one_sentence_and_loses_nothing(audited, capfd, content, message):
    before = contents(audited / "audit")
    (audited / "bad.csv").write_text(content)
    assert (
        main(["audit", str(audited / "bad.csv"), "--overwrite", "--out", str(audited / "audit")])
        == 1
    )
    (line,) = [each for each in capfd.readouterr().err.splitlines() if not each.startswith("[")]
    assert message in line
    assert contents(audited / "audit") == before


def test_a_study_too_small_for_most_steps_still_gets_its_page(tmp_path):
    (tmp_path / "tiny.csv").write_text("id,class,g,h\na,x,1,2\nb,x,2,2.5\nc,y,3,1\nd,y,5,0\n")
    assert main(["audit", str(tmp_path / "tiny.csv"), "--out", str(tmp_path / "out")]) == 0
    assert json.loads((tmp_path / "out/summary.json").read_bytes())["verdict"] == "no-evidence"
    assert "Not done." in (tmp_path / "out/index.html").read_text("utf-8")
