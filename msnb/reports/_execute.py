"""Running notebooks with papermill, several at a time."""

import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from joblib import cpu_count

from msnb.reports import _notebooks
from msnb.reports._kernel import Kernel
from msnb.reports._progress import Progress
from msnb.reports._records import Json, failure, read_notebook

_MOST_KERNELS = 4  # each holds a study in memory, and spreads its analyses over all cores


def execute_all(parameters: Mapping[Path, Json]) -> dict[Path, Json]:
    """Each notebook as it was executed with its parameters, also if a cell failed."""
    series = [path for path in parameters if path in _notebooks.bundled()]
    series.sort(reverse=True)  # the first are the quickest, so they fill the gaps at the end
    n_kernels = min(len(series), cpu_count(), _MOST_KERNELS)
    n_cells = sum(len(read_notebook(path)["cells"]) + bool(parameters[path]) for path in parameters)
    with Progress(n_cells) as progress, ExitStack() as kernels:
        batch = _Batch(parameters, progress, kernels)
        executed = batch.run_together(series, n_kernels) if series else {}
        # A user's notebooks may need each other's files, or change a library's settings.
        for path in parameters:
            if path not in series:
                kernel = kernels.enter_context(Kernel())
                executed[path] = batch.run(path, kernel)
                kernel.shut_down()
    return {path: executed[path] for path in parameters}


class _Batch:
    def __init__(
        self, parameters: Mapping[Path, Json], progress: Progress, kernels: ExitStack
    ) -> None:
        self.parameters = parameters
        self.progress = progress
        self.kernels = kernels
        self.interrupted = False

    def run_together(self, paths: list[Path], n_kernels: int) -> dict[Path, Json]:
        """Each kernel runs several notebooks, so that the libraries load only once."""
        started = [self.kernels.enter_context(Kernel()) for _ in range(n_kernels)]
        idle: SimpleQueue[Kernel] = SimpleQueue()
        for kernel in started:
            idle.put(kernel)

        def run_when_idle(path: Path) -> Json:
            kernel = idle.get()
            if not kernel.is_alive and not self.interrupted:
                kernel = self.kernels.enter_context(Kernel())
                started.append(kernel)
            try:
                return self.run(path, kernel)
            finally:
                idle.put(kernel)

        with ThreadPoolExecutor(n_kernels) as threads:
            try:
                return dict(zip(paths, threads.map(run_when_idle, paths), strict=True))
            except BaseException:
                self.interrupted = True
                raise
            finally:
                for kernel in started:
                    kernel.kill()

    def run(self, path: Path, kernel: Kernel) -> Json:
        kernel.begin_notebook()
        self.progress.begin(path.stem, path.stem)
        start = time.perf_counter()
        from msnb.reports._papermill import execute  # slow to import, so the kernel starts first

        notebook = execute(path, self.parameters[path], kernel, self.progress)
        self.progress.begin("", path.stem)
        outcome = f"done in {time.perf_counter() - start:.0f} s"
        if stop := failure(notebook):
            outcome = "failed at {}: {}".format(*stop)
        if not self.interrupted:
            self.progress.print(f"{path.stem} {outcome}", sys.stderr)
        return notebook
