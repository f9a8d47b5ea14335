"""Running one notebook with papermill."""

import logging
import tempfile
from pathlib import Path
from typing import IO, Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from traitlets import default

_USER_ERRORS = ("InputError", "NotEstimableError", "DownloadError", "BadRowsError")


def _this_python(log: IO[bytes]) -> type:
    class ThisPython(AsyncKernelManager):
        """Starts the running interpreter, whatever kernels are registered or stale."""

        transport_encryption = "auto"  # where this version of Jupyter offers it

        @default("kernel_spec_manager")
        def _unregistered(self) -> KernelSpecManager:
            return KernelSpecManager(kernel_dirs=[])

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(stderr=log, **options)

    return ThisPython


def execute(path: Path, parameters: dict[str, Any], progress: bool = False) -> Any:
    """The executed notebook, also if a cell failed."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        target, died = Path(folder, "executed.ipynb"), False
        try:
            papermill.execute_notebook(
                nbformat.read(path, as_version=4),
                target,
                parameters,
                kernel_name="python3",
                progress_bar={"leave": False, "desc": path.stem} if progress else False,
                kernel_manager_class=_this_python(log),
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            )
        except papermill.PapermillExecutionError:
            pass  # the cell holds its error
        except RuntimeError:
            died = True
        notebook = nbformat.read(target, as_version=4)
        if died:
            log.seek(0)
            _record_death(notebook, log.read().decode(errors="replace"))
    notebook.metadata.papermill.update(input_path=path.name, output_path=None)
    return notebook


def _record_death(notebook: Any, log: str) -> None:
    """papermill marks the cell that the kernel died in as complete."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cell = next((each for each in cells[::-1] if each.metadata.papermill.start_time), cells[0])
    cell.metadata.papermill.exception = True
    if last_words := log.strip().splitlines()[-1:]:
        error = nbformat.v4.new_output("error", ename="The kernel stopped", evalue=last_words[0])
        cell.outputs.append(error)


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
