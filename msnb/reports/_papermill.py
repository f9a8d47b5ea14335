"""papermill's engine for msnb's own Kernel."""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import papermill
from papermill.engines import Engine, NotebookExecutionManager, papermill_engines

from msnb.reports._kernel import Kernel
from msnb.reports._progress import Progress
from msnb.reports._records import Json


class _KernelEngine(Engine):
    @classmethod
    def execute_managed_notebook(
        cls, nb_man: NotebookExecutionManager, kernel_name: str, **options: Any
    ) -> None:
        options["on_start"](nb_man.nb)
        for index, cell in enumerate(nb_man.nb.cells):
            nb_man.cell_start(cell, index)
            succeeded = True
            if cell.cell_type == "code":
                succeeded = options["run_cell"](cell)
                cell.outputs = nbformat.from_dict(cell.outputs)
            if not succeeded:
                nb_man.cell_exception(cell, index)
            nb_man.cell_complete(cell, index)
            options["on_cell"]()
            if not succeeded:
                return


papermill_engines.register("msnb", _KernelEngine)


def execute(path: Path, parameters: Json, kernel: Kernel, progress: Progress) -> Json:
    """The executed notebook, also if a cell failed."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    started: list[Json] = []
    with suppress(papermill.PapermillExecutionError):  # the cell holds its error
        papermill.execute_notebook(
            nbformat.read(path, as_version=4),
            None,
            parameters,
            engine_name="msnb",
            kernel_name="python3",
            language="python",
            progress_bar=False,
            on_start=started.append,
            run_cell=partial(kernel.run, on_progress=partial(progress.detail, worker=path.stem)),
            on_cell=progress.advance,
        )
    (notebook,) = started
    notebook["metadata"]["papermill"]["input_path"] = path.name
    return notebook
