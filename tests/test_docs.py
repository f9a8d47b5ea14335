"""The manual's examples run, in order, on simulated files that have the names it uses."""

import inspect
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb._results import Result

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [
    "datasets", "preprocessing", "classifiers", "selection", "rdp", "strategy", "validation",
    "audit", "plots", "widgets", "reports",
]  # fmt: skip
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```(python|sh)\n(.*?)^```", re.M | re.S)


def examples(page):
    return EXAMPLE.findall(page.read_text("utf-8"))


@pytest.fixture
def study_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = msnb.datasets.simulate_spectra({"control": 12, "cancer": 12}, 1200, replicates=2).data
    names = [f"P{row // 2}_{row % 2 + 1}" for row in range(len(data.y))]
    details = {"Group": data.y, "Patient": [name[:-2] for name in names], "Day": ["a", "b"] * 24}
    sheet = pd.DataFrame(details, pd.Index(names, name="Sample"))
    values = pd.DataFrame(data.X, sheet.index, data.axis)
    sheet.to_csv("samples.csv")
    sheet.join(values).to_csv("study.csv")
    values.head(4).to_csv("new.csv")
    sheet.join(values).tail(36).to_csv("cohort.csv")
    for name, label, row in zip(names, data.y, data.X, strict=True):
        Path("spectra", label).mkdir(parents=True, exist_ok=True)
        np.savetxt(Path("spectra", label, f"{name}.txt"), np.column_stack([data.axis, row]))
    msnb.reports.copy_notebooks(Path("notebooks"))


@pytest.mark.slow
@pytest.mark.usefixtures("study_files")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.splitlines():
            command = [sys.executable, "-m", *shlex.split(line, comments=True)]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("module", [*MODULES, "metrics"])
def test_the_api_page_names_everything_public(module):
    text, names = (ROOT / "docs/api.md").read_text("utf-8"), import_module(f"msnb.{module}").__all__
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


def public_callables():
    for module in ["", *(f".{name}" for name in [*MODULES, "metrics"])]:
        package = import_module(f"msnb{module}")
        for name in package.__all__:
            thing = getattr(package, name)
            if callable(thing):
                yield f"msnb{module}.{name}", thing


def test_every_public_name_documents_its_arguments():
    missing = []
    for name, thing in public_callables():
        text = inspect.getdoc(thing) or ""
        is_result = inspect.isclass(thing) and issubclass(thing, Result | Exception)
        arguments = [] if is_result else inspect.signature(thing).parameters
        missing += [f"{name}({each})" for each in arguments if not re.search(rf"\b{each}\b", text)]
        if not text:
            missing.append(name)
    assert missing == []
