import html
import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from msnb import InputError
from msnb.cli import main
from msnb.reports import _notebooks, copy_notebooks
from msnb.reports._prose import prose_renderer


def notebook(path, *sources):
    cells = [new_markdown_cell("# A title\n\n$x^2$"), *map(new_code_cell, sources)]
    cells[1].metadata.tags = ["parameters"]
    language = {"name": "python3", "language": "python", "display_name": "Python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": language}), path)
    return str(path)


def test_a_failure_is_named_and_destroys_nothing(tmp_path, capsys):
    first = notebook(tmp_path / "first.ipynb", "n = 1\ncode = ''", "print(repr(code), 6 / n)")
    second = notebook(tmp_path / "second.ipynb", "n = 1", "print('second', n)")
    out = tmp_path / "my rapport é"
    assert main(["run", first, "-p", "code", "007", "--out", str(out)]) == 0
    page = (out / "first.html").read_text("utf-8")
    assert "'007' 6.0" in page
    assert "<math" in page
    assert main(["run", first, second, "-p", "n", "0", "--out", str(out)]) == 1
    assert re.search(r"first failed at cell 3 \(print.*ZeroDivisionError", capsys.readouterr().err)
    assert "007" in (out / "first.html").read_text("utf-8")
    assert "second 0" in (out / "second.html").read_text("utf-8")
    assert "Failed at cell 3" in (out / "index.html").read_text("utf-8")
    (out / "second.html").write_text("my notes")
    assert main(["run", first, "--out", str(out)]) == 0
    assert not (out / "first.failed.ipynb").exists()
    assert (out / "second.html").read_text() == "my notes"


def test_a_kernel_that_dies_does_not_stop_the_others(tmp_path, capsys):
    dying = notebook(tmp_path / "dying.ipynb", "import os", "os._exit(1)")
    sound = notebook(tmp_path / "sound.ipynb", "n = 1")
    assert main(["run", dying, sound, "--out", str(tmp_path / "out")]) == 1
    assert re.search(r"dying failed at .*_exit.*kernel stopped", capsys.readouterr().err)
    assert (tmp_path / "out/sound.html").exists()


def test_a_kernel_that_cannot_start_says_why(tmp_path, capfd, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("raise SystemExit('broken installation')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    path = notebook(tmp_path / "any.ipynb", "n = 1")
    assert main(["run", path, "--out", str(tmp_path / "out")]) == 1
    assert re.search("any failed.*The kernel stopped: .*broken inst", capfd.readouterr().err)


def test_cells_behave_as_in_jupyter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helper.py").write_text("answer = 42")
    first = notebook(
        tmp_path / "first.ipynb",
        "import asyncio, os, helper, tqdm",
        "%matplotlib inline\n!echo from the shell",
        "await asyncio.sleep(0)\nos.write(1, b'stray')\nhelper.answer",
        "shown = display('draft', display_id=True)\nshown.update('final')",
        "for _ in tqdm.trange(3): unclosed = open('note', 'w'); unclosed.write('passed on')",
    )
    second = notebook(tmp_path / "second.ipynb", "n = 1", "open('note').read(), 'os' in dir()")
    assert main(["run", first, second]) == 0
    executed = nbformat.read("reports/first.ipynb", as_version=4)
    nbformat.validate(executed)
    shown = [o.get("text") or o.data["text/plain"] for c in executed.cells[1:] for o in c.outputs]
    assert [text.strip() for text in shown if text.strip()] == ["from the shell", "42", "'final'"]
    assert "('passed on', False)" in (tmp_path / "reports/second.html").read_text("utf-8")


def test_notebooks_of_the_series_that_share_a_kernel_share_no_variable(tmp_path, monkeypatch):
    source = "import os; print(os.getpid(), 'mine' in dir()); mine = 1"
    series = [Path(notebook(tmp_path / f"0{n}_a.ipynb", "n = 1", source)) for n in range(3)]
    monkeypatch.setattr(_notebooks, "bundled", lambda: series)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    assert main(["run", "--out", str(tmp_path / "out")]) == 0
    executed = [nbformat.read(tmp_path / "out" / path.name, as_version=4) for path in series]
    processes, seen = zip(
        *(each.cells[2].outputs[0].text.split() for each in executed), strict=True
    )
    assert len(set(processes)) < 3
    assert seen == ("False",) * 3


def test_a_sweeps_index_shows_the_parameters_that_differ(tmp_path):
    source = notebook(tmp_path / "source.ipynb", "size = 1\nname = 'a'\nsame = 7")
    for name, given in {"first": {"size": 2}, "second": {"name": "<b>"}}.items():
        swept = nbformat.read(source, as_version=4)
        swept.cells[1].execution_count = 1
        swept.metadata.papermill = {"parameters": given, "output_path": name}
        nbformat.write(swept, tmp_path / f"{name}.ipynb")
    assert main(["report", str(tmp_path)]) == 0
    shown = re.findall("<code>(.*?)</code>", (tmp_path / "index.html").read_text("utf-8"))
    assert list(map(html.unescape, shown)) == ["size = 2", "name = 'a'", "size = 1", "name = '<b>'"]
    (tmp_path / "index.html").write_text("my own")
    assert main(["report", str(tmp_path)]) == 1
    assert (tmp_path / "index.html").read_text() == "my own"


def test_formulas_and_prices():
    prose = prose_renderer()
    assert prose("$$a_1 * b_2 * c$$ and $x^2$").count("<math") == 2
    assert prose("`$a$` costs $5 or $6") == "<p><code>$a$</code> costs $5 or $6</p>\n"


def test_a_figure_drawn_after_the_explorer_reaches_the_report(tmp_path):
    path = notebook(
        tmp_path / "after.ipynb",
        "import msnb, matplotlib.pyplot as plt",
        "msnb.widgets.RDPExplorer(msnb.datasets.load('iris'))",
        "plt.plot([1, 2]);",
    )
    assert main(["run", path, "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out/after.html").read_text("utf-8").count("<img") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["02", "-p", "datset", "srbct"], "parameter 'datset'"),
        (["02", "-p", "n_splits", "many"], "a whole number"),
        (["99"], "no notebook '99'"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, capsys, arguments, message):
    assert main(["run", *arguments, "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_report_never_lands_on_the_users_notebooks(tmp_path, capsys):
    copy_notebooks(tmp_path)
    assert main(["run", "00", "--out", str(tmp_path)]) == 1
    assert "not from an earlier report" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "default", "value"),
    [
        ("007", "", "007"),
        ("10,20", [5], [10, 20]),
        ("(2000, None)", [], [2000, None]),
        ("EWS, BL", [], ["EWS", "BL"]),
        ("False", True, False),
        ("1", 0.5, 1.0),
        ("0.4", None, 0.4),
    ],
)
def test_values_take_the_type_of_their_default(text, default, value):
    assert repr(_notebooks.converted("name", text, default)) == repr(value)


def test_a_broken_notebook_is_named(tmp_path):
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    with pytest.raises(InputError, match=r"cut\.ipynb' is not a whole notebook"):
        _notebooks.defaults(tmp_path / "cut.ipynb")


@pytest.mark.parametrize("path", _notebooks.bundled(), ids=lambda path: path.stem)
def test_each_notebook_is_stored_clean_and_follows_the_pattern(path):
    cells = nbformat.read(path, as_version=4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert cells[0].source.splitlines()[0].endswith("?")
    assert not any(cell.get("outputs") for cell in cells)
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in cells) == 1
    assert prose.count("<details>") >= 2
    links = re.findall(r"\((\w+\.ipynb)\)", prose)
    assert links
    assert all(path.with_name(link).exists() for link in links)
