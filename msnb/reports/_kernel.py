"""Running cells in another Python, which starts a second sooner than a Jupyter kernel does."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Self, TypeVar

from msnb.reports._records import Json

T = TypeVar("T")

# It finds msnb where this process does. The user's own modules, in the folder "", come last.
_START = "import sys; sys.path = sys.argv[1:]; import msnb.reports._shell as s; s.serve()"


class KernelStoppedError(RuntimeError):
    """The process died. The message is the last thing that it said."""


class Kernel:
    """A process that runs notebooks, one after another, until the `with` block ends."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path), ""],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._cells_run = 0
        self._displays: dict[str, Json] = {}
        self._unanswered = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        with suppress(OSError), self._log, self._process:  # closes the pipes, and waits
            pass

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def shut_down(self) -> None:
        """Let Python end by itself, so that files which a notebook left open are saved."""
        with suppress(OSError, subprocess.TimeoutExpired):
            self._process.communicate(timeout=5)

    def begin_notebook(self, draws_elsewhere: bool = False) -> None:
        """Forget the last notebook's variables. This does not wait for the process to start."""
        self._cells_run = 0
        self._send("begin", draws_elsewhere)

    def run(
        self,
        cell: Json,
        on_progress: Callable[[str], None],
        on_output: Callable[[Json], None] = lambda _: None,
    ) -> bool:
        """Run a code cell, fill in its outputs, and say whether it succeeded."""
        self._cells_run += 1
        cell.update(execution_count=self._cells_run, outputs=[])
        self._send("run", cell["source"])
        try:
            for kind, content in self._replies():
                if kind == "progress":
                    on_progress(content)
                elif kind == "clear":
                    cell["outputs"].clear()
                elif kind == "output":
                    self._add_output(cell, content)
                    on_output(content)
        except KernelStoppedError as error:
            stop = {"ename": "The kernel stopped", "evalue": str(error), "traceback": []}
            cell["outputs"].append({"output_type": "error", **stop})
            return False
        return content

    def call(self, function: Callable[[], T]) -> T:
        """What a function that can be pickled returns in the kernel."""
        self._send("call", function)
        _, result = list(self._replies())[-1]
        return result

    def _send(self, request: str, argument: object) -> None:
        assert self._process.stdin is not None
        self._unanswered += 1
        with suppress(OSError):  # a death is noticed when the reply is read
            pickle.dump((request, argument), self._process.stdin)
            self._process.stdin.flush()

    def _replies(self) -> Iterator[tuple[str, Any]]:
        assert self._process.stdout is not None
        while self._unanswered:
            try:
                kind, content = pickle.load(self._process.stdout)
            except (EOFError, pickle.UnpicklingError):
                raise KernelStoppedError(self._last_words()) from None
            if kind == "done":
                self._unanswered -= 1
            yield kind, content

    def _last_words(self) -> str:
        self.kill()
        self._process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else "it may have run out of memory."

    def _add_output(self, cell: Json, output: Json) -> None:
        kind, outputs, display_id = output["output_type"], cell["outputs"], output.pop("id", None)
        if kind == "update":
            self._displays.get(display_id, {}).update(data=output["data"])
        elif kind == "stream" and outputs and outputs[-1].get("name") == output["name"]:
            outputs[-1]["text"] += output["text"]
        else:
            outputs.append(output)
        if kind == "execute_result":
            output["execution_count"] = self._cells_run
        elif kind == "display_data" and display_id:
            self._displays[display_id] = output
