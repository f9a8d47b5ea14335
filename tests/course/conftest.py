"""Run notebooks in this process, on studies that are awkward for them."""

import ast
import atexit
import re
import warnings
from dataclasses import dataclass
from html import unescape

import nbformat
import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output
from traitlets.config import Config

import msnb
from msnb.reports import _notebooks
from msnb.reports._records import RECORD

AWKWARD = ("three-features", "three-classes", "eight-subjects", "split", "replicates", "gaps")
# Words that no sentence may hold: a missing number, or a count of one before a plural.
NONSENSE = (
    r"(?i:\bnan\b|\binf\b)|\bNone\b(?! of )|<NA>|np\.\w+\(|\b0 of (the )?0\b|(?<![\d.,])1 features"
)


@dataclass
class Run:
    """A finished notebook. `run["name"]` is one of its variables."""

    variables: dict
    outputs: list[dict]

    def __getitem__(self, name):
        return self.variables[name]

    def records(self, kind):
        return [each for each in self.outputs if each.get(RECORD, {}).get("kind") == kind]

    @property
    def text(self):
        """Everything that the cells showed in words and tables."""
        shown = (each.get("text/html") or each.get("text/plain", "") for each in self.outputs)
        return "\n".join(unescape(re.sub(r"(\s*<[^>]+>\s*)+", " ", each)) for each in shown)

    @property
    def undone(self):
        """The reasons given for cells that were not done."""
        return [each["text/plain"] for each in self.records("undone")]


def _sources(path, until, edit):
    """Each code cell's source, and whether it holds the parameters."""
    cells = nbformat.read(path, as_version=4).cells
    if until:
        cells = cells[: [cell.source.startswith(until) for cell in cells].index(True)]
    old, new = edit or ("", "")
    assert any(old in cell.source for cell in cells)
    return [
        (cell.source.replace(old, new), "parameters" in cell.metadata.get("tags", []))
        for cell in cells
        if cell.cell_type == "code"
    ]


def _run(name, draw=False, until="", edit=None, **parameters):
    (path,) = _notebooks.find([name])
    assert set(parameters) <= set(_notebooks.defaults(path))
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.display_trap.hook = _show_last_value
    try:
        with pytest.MonkeyPatch.context() as patch, capture_output() as shown:
            if not draw:  # most of the time of a small study goes on pixels
                patch.setattr("msnb.plots._style.FigureCanvasAgg.print_png", lambda *_: None)
            with warnings.catch_warnings(record=True, action="default") as warned:
                _run_cells(shell, _sources(path, until, edit), parameters)
        run = Run(dict(shell.user_ns), [each.data for each in shown.outputs])
    finally:
        atexit.unregister(shell.atexit_operations)  # which would keep every study in memory
        shell.restore_sys_module_state()
        InteractiveShell.clear_instance()
    assert shown.stdout == ""
    unseen = DeprecationWarning, ResourceWarning  # Python does not show these from a library
    assert [str(each) for each in warned if not issubclass(each.category, unseen)] == []
    nonsense = re.search(NONSENSE, run.text)
    assert not nonsense, run.text[max(0, nonsense.start() - 200) : nonsense.end() + 50]
    return run


def _show_last_value(value):
    if value is not None:
        display(value)


def _run_cells(shell, sources, parameters):
    for source, holds_parameters in sources:
        shell.run_cell(source).raise_error()
        if holds_parameters:
            shell.user_ns.update(ast.literal_eval(repr(parameters)))


@pytest.fixture(scope="session")
def run_notebook():
    """`run_notebook("02", n_splits=5)`: fails on an error, a warning, or nonsense in a sentence.

    It stops at the cell that begins with `until`, and makes the `edit` (old, new) to the code.
    """
    return _run


def _awkward_table(name, spectra):
    sizes = {"control": 15, "tumour": 15}
    if name == "three-classes":
        sizes = {"control": 12, "benign": 9, "tumour": 12}
    elif name == "eight-subjects":
        sizes = {"control": 4, "tumour": 4}
    replicates = 2 if name == "replicates" else 1
    study = msnb.datasets.simulate_spectra(sizes, 600, n_peaks=12, effect=2, replicates=replicates)
    data = study.data
    table = pd.DataFrame(data.X, data.samples.index, data.axis.round(2))
    if name == "three-features" or not spectra:
        columns = np.argsort(-data.X.mean(axis=0))[: 3 if name == "three-features" else 80]
        table = np.log(table.iloc[:, columns]).add_prefix("protein ")
    if name == "gaps":
        table = table.mask(np.random.default_rng(0).random(table.shape) < 0.03)
    if name == "split":
        table.insert(0, "Split", np.where(np.arange(len(table)) % 3 == 0, "validation", "train"))
    if name == "replicates":
        table.insert(0, "Patient", data.samples["subject"])
    table.insert(0, "Group", data.y)
    return table


@pytest.fixture(scope="session")
def awkward_study(tmp_path_factory):
    """`awkward_study("split")`: the path of a simulated study, 80 features unless `spectra`.

    With `other_validation`, its validation rows hold other measurements.
    """
    folder = tmp_path_factory.mktemp("studies")

    def write(name, spectra=False, other_validation=False):
        table = _awkward_table(name, spectra)
        if other_validation:
            rows, columns = table["Split"] == "validation", table.columns[2:]
            values = table.loc[rows, columns]
            factors = np.random.default_rng(1).uniform(0.5, 2, values.shape)
            table.loc[rows, columns] = values * factors
        path = folder / f"simulated-{name}-{int(spectra)}{int(other_validation)}.csv"
        table.to_csv(path)
        return str(path)

    return write


@pytest.fixture(params=AWKWARD)
def awkward(request):
    """The name of each awkward study in turn."""
    return request.param
