"""`msnb audit` and `msnb validate`: one notebook, run on one study, into a page and its files."""

import json
import re
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import Empty, SimpleQueue

from msnb._errors import InputError
from msnb.reports import _first_release, _notebooks
from msnb.reports._drawing import DRAWING, draw_a_blank, draw_sent
from msnb.reports._folder import OutputFolder
from msnb.reports._inputs import input_paths, study_identity
from msnb.reports._kernel import Kernel
from msnb.reports._progress import Progress
from msnb.reports._records import (
    LESSON,
    RECORD,
    Json,
    attached_files,
    error_in,
    notebook_bytes,
    tags,
)

_NOTEBOOKS = {"audit": "12_audit_your_study", "validation": "14_second_cohort"}
_WORTH_SHARING = 2  # figures left; the kernel's first takes it twice as long as this process


def run_audit(
    parameters: Mapping[str, object],
    out: str | Path = "audit",
    *,
    overwrite: bool = False,
    print_verdict: bool = False,
) -> str:
    """Audit a study into a folder, as `msnb audit` does.

    Parameters
    ----------
    parameters : mapping
        Those of notebook 12, such as ``dataset`` and ``label``.
    out : str or Path
        The folder for the page, the model, the tables and the figures.
    overwrite : bool
        Replace the audit of another study.
    print_verdict : bool
        Print the verdict as soon as it is known.

    Returns
    -------
    str
        The verdict and the findings, in words.
    """
    return _run("audit", dict(parameters), out, overwrite, print_verdict)


def run_validation(
    parameters: Mapping[str, object],
    out: str | Path = "validation",
    *,
    overwrite: bool = False,
    print_verdict: bool = False,
) -> str:
    """Score a saved model on a second cohort into a folder, as `msnb validate` does.

    Parameters
    ----------
    parameters : mapping
        Those of notebook 14, such as ``model`` and ``dataset``.
    out : str or Path
        The folder for the page, the tables and the figures.
    overwrite : bool
        Replace the validation of another model or cohort.
    print_verdict : bool
        Print the verdict as soon as it is known.

    Returns
    -------
    str
        The verdict and the findings, in words.
    """
    return _run("validation", dict(parameters), out, overwrite, print_verdict)


def _run(command: str, given: Json, out: str | Path, overwrite: bool, print_verdict: bool) -> str:
    (path,) = _notebooks.find([_NOTEBOOKS[command]])
    if Path(out) != Path(command):
        given["out"] = out  # for the commands that are printed as advice
    given = _plain(given)
    notebook = _without_lessons(path, given)
    with Kernel() as kernel, Progress(len(notebook["cells"]) + 1) as progress:
        kernel.begin_notebook(draws_elsewhere=True)
        progress.begin("Reading and testing the study")
        folder = _output_folder(command, given, out, overwrite)
        folder.check(["index.html", f"{command}.ipynb", *_notebooks.files_named_in(notebook)])
        run = _Run(notebook, kernel, progress, print_verdict)
        run.execute_and_draw()
        from msnb.reports._html import command_page

        files = attached_files(notebook)
        files[f"{command}.ipynb"] = notebook_bytes(notebook)
        files["index.html"] = command_page(notebook).encode()
        folder.write(files, renews=lambda _: True)
    return run.verdict


def _without_lessons(path: Path, parameters: Json) -> Json:
    """The notebook with its parameters set as papermill would, which is slow to import."""
    notebook = _notebooks.read(path)
    cells = [cell for cell in notebook["cells"] if LESSON not in tags(cell)]
    place = next(index for index, cell in enumerate(cells) if "parameters" in tags(cell))
    lines = [f"{name} = {value!r}" for name, value in parameters.items()]
    injected = {"id": "injected", "metadata": {"tags": ["injected-parameters"]}}
    cells.insert(place + 1, cells[place] | injected | {"source": "\n".join(lines)})
    notebook["metadata"]["papermill"] = {"input_path": path.name, "parameters": parameters}
    return notebook | {"cells": cells}


def _plain(parameters: Json) -> Json:
    """With JSON's types alone. An infinite end of a range is an open one."""

    def simpler(value: object) -> object:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return json.loads(json.dumps(parameters, default=simpler), parse_constant=lambda _: None)


def _output_folder(command: str, given: Json, out: str | Path, overwrite: bool) -> OutputFolder:
    study, recognise = study_identity(given), None
    if command == "audit":
        recognise = partial(
            _first_release.audit_files, dataset=given.get("dataset", ""), study=study
        )
    inputs = list(input_paths(given).values())
    return OutputFolder(
        out, command, inputs=inputs, study=study, overwrite=overwrite, recognise=recognise
    )


class _Run:
    """The kernel computes while this process draws; at the end they share the figures left."""

    def __init__(
        self, notebook: Json, kernel: Kernel, progress: Progress, print_verdict: bool
    ) -> None:
        self.notebook = notebook
        self.kernel = kernel
        self.progress = progress
        self.print_verdict = print_verdict
        self.verdict = ""
        self._undrawn: SimpleQueue[Json | None] = SimpleQueue()
        self._failed = threading.Event()

    def execute_and_draw(self) -> None:
        with ThreadPoolExecutor(1) as thread:
            try:
                execution = thread.submit(self._execute)
                self._get_ready()
                for output in iter(self._undrawn.get, None):
                    if not self._failed.is_set():
                        output["data"] = draw_sent(output["data"][DRAWING])
                execution.result()
            finally:
                self.kernel.kill()

    def _get_ready(self) -> None:
        """Load what drawing and the page need, while the kernel is busy with the verdict."""
        for name in ("pandas", "msnb.plots._print", "msnb.reports._html"):
            if not self._failed.is_set():
                import_module(name)
        if not self._failed.is_set():
            draw_a_blank()

    def _execute(self) -> None:
        try:
            for cell in self.notebook["cells"]:
                self._execute_cell(cell)
                self.progress.advance()
            self.progress.begin("Drawing the figures")
            with suppress(Empty):
                while self._undrawn.qsize() >= _WORTH_SHARING:
                    output = self._undrawn.get_nowait()
                    assert output is not None
                    output["data"] = self.kernel.call(partial(draw_sent, output["data"][DRAWING]))
        except BaseException:
            self._failed.set()
            raise
        finally:
            self._undrawn.put(None)

    def _execute_cell(self, cell: Json) -> None:
        if cell["cell_type"] != "code":
            if heading := re.search(r"^## (.+)", cell["source"], re.MULTILINE):
                self.progress.begin(heading[1])
        elif not self.kernel.run(cell, self.progress.detail, self._on_output):
            raise InputError(error_in(cell))

    def _on_output(self, output: Json) -> None:
        bundle = output.get("data", {})
        if DRAWING in bundle:
            self._undrawn.put(output)
        elif bundle.get(RECORD, {}).get("kind") == "verdict":
            self.verdict = bundle["text/plain"]
            if self.print_verdict:
                self.progress.print(self.verdict, sys.stdout)
