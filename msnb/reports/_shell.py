"""The process in which a command's cells run: IPython, answering over a pair of pipes."""

import gc
import io
import json
import os
import pickle
import signal
import sys
import threading
from base64 import b64encode
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from msnb.reports._records import Json

_INLINE = "matplotlib_inline.backend_inline"


class _Pipes:
    """Standard input and output, taken out of the cells' reach."""

    def __init__(self) -> None:
        self.requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def send(self, kind: str, content: object = None) -> None:
        with self._lock:
            pickle.dump((kind, content), self._replies)
            self._replies.flush()

    def send_output(self, output_type: str, **fields: object) -> None:
        as_json = json.dumps(fields, default=_as_text)
        self.send("output", {"output_type": output_type, **json.loads(as_json)})


class _Stream(io.TextIOBase):
    """Printed text. A progress bar goes to whoever is waiting, and stays out of the notebook."""

    encoding = "utf-8"

    def __init__(self, pipes: _Pipes, name: str) -> None:
        self._pipes = pipes
        self.name = name

    def write(self, text: str) -> int:
        if self.name == "progress" or (self.name == "stderr" and text.startswith("\r")):
            self._pipes.send("progress", text)
        elif text:
            self._pipes.send_output("stream", name=self.name, text=text)
        return len(text)


class _Publisher(DisplayPublisher):
    shell: "BatchShell"

    def publish(self, data: Json, metadata: Json | None = None, *_: object, **options: Any) -> None:
        display_id = (options.get("transient") or {}).get("display_id")
        kind = "update" if options.get("update") else "display_data"
        self.shell.pipes.send_output(kind, data=data, metadata=metadata or {}, id=display_id)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.pipes.send("clear")


class _LastValue(DisplayHook):
    shell: "BatchShell"

    def write_output_prompt(self) -> None:
        """A notebook has no prompt in its outputs."""

    def write_format_data(self, format_dict: Json, md_dict: Json | None = None) -> None:
        self.shell.pipes.send_output("execute_result", data=format_dict, metadata=md_dict or {})


class BatchShell(InteractiveShell):
    """Runs one notebook's cells.

    Attributes
    ----------
    progress_stream
        Where `msnb.parallel` writes its bars.
    draws_elsewhere : bool
        Whether the command takes a `CommandPage`'s figures undrawn.
    """

    pipes: _Pipes
    progress_stream: _Stream
    draws_elsewhere = False

    def enable_gui(self, gui: str | None = None) -> None:
        """There are no windows, so `%matplotlib` needs no event loop."""

    def _showtraceback(self, etype: type, evalue: BaseException, stb: list[str]) -> None:
        self.pipes.send_output("error", ename=etype.__name__, evalue=str(evalue), traceback=stb)


def serve() -> None:
    """Answer the requests of a `Kernel` until it hangs up."""
    pipes = _Pipes()
    signal.signal(signal.SIGINT, lambda *_: None)  # the command gets it too, and ends this process
    os.environ.setdefault("MPLBACKEND", f"module://{_INLINE}")
    sys.stdout, sys.stderr = _Stream(pipes, "stdout"), _Stream(pipes, "stderr")
    gc.set_threshold(100_000)  # collecting during imports and drawing costs a tenth of the time
    while pipes.requests.peek(1):
        request, argument = pickle.load(pipes.requests)
        if request == "begin":
            shell = _new_shell(pipes)
            shell.draws_elsewhere = argument
            pipes.send("done")
        elif request == "run":
            pipes.send("done", shell.run_cell(argument, store_history=True).success)
        else:
            pipes.send("done", argument())


def _new_shell(pipes: _Pipes) -> BatchShell:
    if BatchShell.initialized():
        BatchShell.instance().reset()
        BatchShell.instance().restore_sys_module_state()
        BatchShell.clear_instance()
        gc.collect()
        gc.freeze()  # what is left is the libraries, which no later collection need go through
    shell = BatchShell.instance(
        config=Config(HistoryManager={"enabled": False}),
        display_pub_class=_Publisher,
        displayhook_class=_LastValue,
        separate_in="",
    )
    shell.pipes = pipes
    shell.progress_stream = _Stream(pipes, "progress")
    if _INLINE in sys.modules:  # it attaches itself only to the shell that imports it
        shell.enable_matplotlib("inline")
    return shell


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)
