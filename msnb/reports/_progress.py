"""What a command shows while it works, so that it is never silent for two seconds."""

import re
import sys
import threading
import time
from typing import Self, TextIO

from tqdm import tqdm

_LONGEST_SILENCE = 1.4  # seconds
_LONG_JOB = 600  # seconds, after which a log gets two lines a minute


class Progress:
    """A bar on a terminal; in a log, a line whenever there has been none for a while.

    Parameters
    ----------
    total : int
        How many steps there are.
    """

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._doing: dict[str, tuple[str, str]] = {}
        self._started = time.monotonic()
        self._last_line = self._started
        self._lock = threading.RLock()
        self._finished = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._bar: tqdm | None = None
        if sys.stderr.isatty():
            layout = "{percentage:3.0f}%|{bar:12}| {elapsed} {desc}"
            self._bar = tqdm(total=total, bar_format=layout, leave=False, dynamic_ncols=True)

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._ticker.join()
        if self._bar is not None:
            self._bar.close()

    def begin(self, title: str, worker: str = "") -> None:
        """Say what a worker is doing now; an empty title means nothing."""
        with self._lock:
            self._doing[worker] = (title, "")

    def detail(self, text: str, worker: str = "") -> None:
        """Add the latest state of an analysis' own bar or message."""
        if text.strip() or "\r" in text:  # not the line's end, which is printed apart
            with self._lock:
                title, _ = self._doing.get(worker, ("", ""))
                self._doing[worker] = (title, " ".join(re.sub(r"\|.*\|", "", text).split()))

    def advance(self) -> None:
        with self._lock:
            self._done += 1

    def print(self, text: str, stream: TextIO) -> None:
        """Print lasting text above the bar."""
        with self._lock:
            if self._bar is not None:
                self._bar.clear()
            print(text, file=stream, flush=True)
            if stream is sys.stderr:
                self._last_line = time.monotonic()

    def _tick(self) -> None:
        while not self._finished.wait(0.2):
            with self._lock:
                self._show()

    def _show(self) -> None:
        now = time.monotonic()
        doing = [f"{title} ({more})" if more else title for title, more in self._doing.values()]
        text = "; ".join(filter(None, doing)) or "Starting"
        if self._bar is not None:
            self._bar.n = self._done
            self._bar.set_description_str(text)
        elif now - self._last_line > (_LONGEST_SILENCE if now - self._started < _LONG_JOB else 30):
            share = self._done / max(1, self._total)
            self.print(f"[{now - self._started:3.0f} s, {share:4.0%}] {text}", sys.stderr)
