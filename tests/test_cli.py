"""`msnb audit`, `predict` and `validate`, from files to files."""

import io
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.audit import command_line
from msnb.cli import _parser, main
from msnb.reports import _notebooks

ODD = ["<b>x</b>", "$a_b$", "=1+1"]
AS_MEASUREMENTS = [word for name in ODD for word in ("--measurement", name)]
MSNB = [sys.executable, "-m", "msnb"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(msnb.__file__).parent.parent)}


def simulated_table(seed=0):
    values = np.random.default_rng(seed).standard_normal((40, 60))
    values[20:, :3] += 4
    table = pd.DataFrame(values, [*ODD, *range(37)], [*ODD, *(f"m{n}" for n in range(57))])
    table.insert(0, "Group", np.repeat(["<i>well", "=ill"], 20))
    return table


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mon étude ")
    simulated_table().to_csv(folder / "study.csv", sep=";", decimal=",")
    options = ["--panel", "2", "--prevalence", "2%", "--out", str(folder / "audit")]
    options += AS_MEASUREMENTS
    assert main(["audit", str(folder / "study.csv"), *options]) == 0
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(capfd, *words):
    """The one line with which a command fails, apart from progress."""
    assert main(list(map(str, words))) == 1
    (line,) = [each for each in capfd.readouterr().err.splitlines() if not each.startswith("[")]
    return line


def test_the_summary(audited):
    summary = json.loads((audited / "audit/summary.json").read_bytes())
    assert (summary["verdict"], summary["p_value"]) == ("supported", 0.001)
    assert summary["interval"][0] <= summary["balanced_error"] <= summary["interval"][1] < 0.5
    assert (summary["options"]["panel"], summary["options"]["prevalence"]) == (2, 0.02)


def test_the_page_is_for_a_reviewer_and_needs_no_network(audited):
    page = (audited / "audit/index.html").read_text("utf-8")
    body = re.sub(r'src="data:[^"]*"', "", page[page.index("<body") :])
    assert body.index("Supported: the classes") < body.index("study.csv") < body.index("<h2")
    assert not re.search(r"<script|<details|Exercises|Warning|Not done|\bnan\b", body)
    checks = pd.read_csv(audited / "audit/checks.csv")["check"]
    assert [name for name in checks if "-" in name and name in body] == []
    links = re.findall(r'href="([^"]*)"', body)
    assert all((audited / "audit" / link).is_file() for link in links)
    descriptions = re.findall(r'<img alt="([^"]*)"', body)
    assert len(set(descriptions)) == len(descriptions) >= 8
    assert all(" against " in text or "surest" in text for text in descriptions)


def test_every_figure_and_table_has_its_files(audited):
    page = (audited / "audit/index.html").read_text("utf-8")
    drawings = sorted(audited.glob("audit/*.svg"))
    assert len(drawings) == page.count("<img")
    assert len(list(audited.glob("audit/*.csv"))) >= page.count('<table class="results')
    for path in drawings:
        assert "<text" in path.read_text("utf-8")
        printed = path.with_suffix(".pdf").read_bytes()
        assert b"/FontFile2" in printed
        assert b"/Type3" not in printed
    assert "score(=ill) =" in (audited / "audit/equation.txt").read_text("utf-8")
    measures = pd.read_csv(audited / "audit/performance.csv")["measure"]
    assert "Positive predictive value" in set(measures)


def test_every_file_was_known_before_the_work_started(audited):
    foreseen = _notebooks.files_named_in(_notebooks.read(_notebooks.find(["12"])[0]))
    written = {path.name for path in (audited / "audit").iterdir()}
    assert written - foreseen == {".msnb-audit.json", "audit.ipynb", "index.html"}
    nbformat.validate(nbformat.read(audited / "audit/audit.ipynb", as_version=4))


def test_names_stay_text(audited):
    page = (audited / "audit/index.html").read_text("utf-8")
    assert "&lt;i&gt;well" in page
    assert not re.search("<b>x|<i>well", page)
    names = pd.read_csv(audited / "audit/doubtful_labels.csv")["sample"]
    assert {"<b>x</b>", "$a_b$", "'=1+1"} <= set(names)
    for path in (audited / "audit").glob("*.csv"):
        assert not re.search(r'(^|,)"?=', path.read_text("utf-8-sig"), re.MULTILINE)


def test_predict_prints_csv(audited, capsys):
    assert main(["predict", str(audited / "audit/model.npz"), str(audited / "study.csv")]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(table)[:5] == ["sample", "class", "p(<i>well)", "p(=ill)", "reject"]
    assert table["class"].tolist() == ["<i>well"] * 20 + ["'=ill"] * 20


def test_validate_writes_its_page_and_keeps_another_cohorts(audited, tmp_path, capfd):
    for seed in (1, 2):
        simulated_table(seed).to_csv(tmp_path / f"cohort{seed}.csv")
    model, out = audited / "audit/model.npz", tmp_path / "validation"
    options = [*AS_MEASUREMENTS, "--out", str(out)]
    assert main(["validate", str(model), str(tmp_path / "cohort1.csv"), *options]) == 0
    assert capfd.readouterr().out.startswith("Confirmed")
    assert json.loads((out / "summary.json").read_bytes())["verdict"] == "confirmed"
    assert not re.search("<details|Exercises|By hand", (out / "index.html").read_text("utf-8"))
    other = ["validate", model, tmp_path / "cohort2.csv", "--out"]
    assert "--overwrite" in refusal(capfd, *other, out)
    assert "not from an earlier validation" in refusal(capfd, *other, model.parent, "--overwrite")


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
    out = ["--out", audited / "audit", "--overwrite"]
    assert message in refusal(capfd, "audit", audited / "bad.csv", *out)
    assert contents(audited / "audit") == before


def test_clashes_are_refused_before_the_work_starts(audited, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr("msnb.reports._kernel.Kernel.run", None)  # fails if a cell is run
    monkeypatch.chdir(tmp_path)
    shutil.copytree(audited / "audit", "audit")
    simulated_table(1).to_csv("markers.csv")
    before = contents(tmp_path)
    assert "replace the input" in refusal(capfd, "audit", "markers.csv", "--out", ".")
    assert "'markers.csv' is not from" in refusal(capfd, "audit", "iris", "--out", ".")
    assert "another study" in refusal(capfd, "audit", "markers.csv")
    assert "not from an earlier report" in refusal(capfd, "report", "audit")
    assert "not from an earlier report" in refusal(capfd, "run", "00", "--out", "audit")
    assert contents(tmp_path) == before


def test_a_study_too_small_for_most_steps_replaces_an_audit_whole(audited, tmp_path):
    shutil.copytree(audited / "audit", out := tmp_path / "out")
    (tmp_path / "tiny.csv").write_text("id,class,g,h\na,x,1,2\nb,x,2,2.5\nc,y,3,1\nd,y,5,0\n")
    assert main(["audit", str(tmp_path / "tiny.csv"), "--out", str(out), "--overwrite"]) == 0
    assert json.loads((out / "summary.json").read_bytes())["verdict"] == "no-evidence"
    assert "Not done." in (out / "index.html").read_text("utf-8")
    assert not (out / "markers.csv").exists()


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_the_verdict_comes_first_and_an_interrupt_after_it_changes_nothing(audited, tmp_path):
    shutil.copytree(audited / "audit", tmp_path / "audit")
    before = contents(tmp_path)
    command = [*MSNB, "audit", "iris", "--overwrite"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, **pipes) as process:
        assert process.stdout.readline().startswith("Supported")
        process.send_signal(signal.SIGTERM)
        assert process.wait(10) == 130
        assert "Traceback" not in process.stderr.read()
    assert contents(tmp_path) == before


def test_a_silent_cell_does_not_leave_the_user_in_silence(tmp_path):
    cell = nbformat.v4.new_code_cell("import time; time.sleep(4)")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "slow.ipynb")
    command = [*MSNB, "run", "slow.ipynb"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=ENVIRONMENT, stderr=subprocess.PIPE
    ) as process:
        times = [time.monotonic() for _ in process.stderr]
    assert process.returncode == 0
    assert len(times) >= 3
    assert np.diff(times).max() < 2


def study_with(flaw):
    """A simulated study about which the audit has a command to print."""
    rng = np.random.default_rng(0)
    table = simulated_table().iloc[:, [0, *range(4, 61)]].reset_index(drop=True)
    if flaw == "covariates":
        table.iloc[20:, 1:6] += 3
        for heading in ("Age at R&D's visit", "-logP"):
            table.insert(1, heading, np.repeat([30, 70], 20) + rng.integers(10, size=40))
    else:
        table = table.iloc[np.arange(40).repeat(3)]
        table.iloc[:, 1:] += rng.normal(0, 0.4, (120, 57))
        table.index = [f"p{row // 3}_t{row % 3}" for row in range(120)]
    return table.rename_axis("id")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")
@pytest.mark.parametrize("flaw", ["covariates", "replicates"])
def test_every_printed_command_runs_as_printed(tmp_path, flaw):
    def run(line):
        script = f'msnb() {{ {command_line(MSNB)} "$@"; }}; {line}'
        done = subprocess.run(
            ["sh", "-c", script], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return re.findall(r"^ +(msnb .*)", done.stdout, re.MULTILINE)

    study_with(flaw).to_csv(tmp_path / "my $tudy.csv")
    printed = run("msnb audit 'my $tudy.csv' --seed 3 --out 'my results' --measurement m0")
    assert ("--drop=-logP" if flaw == "covariates" else "--subject") in printed[0]
    for line in printed:
        assert run(line) == []
        summary = json.loads((tmp_path / "my results/summary.json").read_bytes())
        assert summary["options"]["random_state"] == 3
    assert not (tmp_path / "audit").exists()


def test_every_option_survives_being_printed():
    given = {
        "label": "-x",
        "drop": ["-logP", "a b"],
        "covariates": ["Age"],
        "measurements": ["--panel"],
        "classes": ["-", "-ve", "+ve"],
        "positive": "-ve",
        "axis_range": [-2.5, None],
        "panel": 5,
        "prevalence": 0.02,
        "random_state": 3,
        "out": "my results",
    }
    line = command_line(["audit", *msnb.audit.command_arguments("-s.csv", **given)], windows=False)
    parsed = vars(_parser().parse_args(shlex.split(line)))
    assert {name: parsed[name] for name in given} == given
    assert parsed["dataset"] == "./-s.csv"


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("R&D", '"R&D"'),
        ("^(P\\d+)", '"^(P\\d+)"'),
        ("Age>60", '"Age>60"'),
        ("C:\\my data\\", '"C:\\my data\\\\"'),
        ('5" disk', '"5"" disk"'),
        ("%PATH%", '""^%"PATH"^%""'),
    ],
)
def test_quoting_for_the_windows_prompt(word, quoted):
    assert command_line([word], windows=True) == quoted


@pytest.mark.parametrize(
    "option", ["--panel 0", "--panel few", "--prevalence 2", "--prevalence 0%", "--seed -1"]
)
def test_a_bad_option_is_refused_at_once(capsys, option):
    with pytest.raises(SystemExit):
        main(["audit", "iris", *option.split()])
    assert f"'{option.split()[1]}' is " in capsys.readouterr().err
