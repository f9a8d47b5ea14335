"""Running one notebook with papermill."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from traitlets import default

_USER_ERRORS = ("InputError", "NotEstimableError", "DownloadError", "BadRowsError")


class _ThisPython(AsyncKernelManager):
    """Starts the running interpreter, whatever kernels are registered or stale."""

    transport_encryption = "auto"  # where this version of Jupyter offers it

    @default("kernel_spec_manager")
    def _unregistered(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])


def execute(path: Path, parameters: dict[str, Any], progress: bool = False) -> Any:
    """The executed notebook, also if a cell failed."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "executed.ipynb")
        stopped = False
        try:
            papermill.execute_notebook(
                nbformat.read(path, as_version=4),
                target,
                parameters,
                kernel_name="python3",
                progress_bar={"leave": False, "desc": path.stem} if progress else False,
                kernel_manager_class=_ThisPython,
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            )
        except (papermill.PapermillExecutionError, RuntimeError):  # the latter: a dead kernel
            if not target.exists():
                raise
            stopped = True
        notebook = nbformat.read(target, as_version=4)
    if stopped and not notebook.metadata.papermill.exception:  # papermill calls that cell complete
        started = [cell for cell in notebook.cells if cell.metadata.papermill.start_time]
        (started or notebook.cells)[-1].metadata.papermill.exception = True
    notebook.metadata.papermill.update(input_path=path.name, output_path=None)
    return notebook


def failure(notebook: Any) -> tuple[str, str] | None:
    """Where an executed notebook stopped, and why."""
    for cell in notebook.cells:
        if cell.cell_type != "code" or not cell.source.strip():
            continue
        state = cell.metadata.get("papermill", {})
        unfinished = cell.execution_count is None or state.get("status") == "running"
        if state.get("exception") or unfinished:
            first_line = next(line for line in cell.source.splitlines() if line.strip())
            place = f"cell {cell.execution_count or '?'} ({first_line[:60]})"
            for output in cell.outputs:
                if output.output_type == "error":
                    kind = "" if output.ename in _USER_ERRORS else f"{output.ename}: "
                    return place, kind + " ".join(output.evalue.split())[:1200]
            return place, "The kernel stopped, perhaps for want of memory."
    return None
