"""Timing, memory and R, as every benchmark measures them."""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MISSED = ", **missed**"


@dataclass(frozen=True)
class Ratio:
    """Seconds for the same work on the same cores, and the speed-up that is aimed for."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float = 2

    def cells(self):
        ratio = self.theirs / self.ours
        return {
            "Work": self.work,
            "msnb": f"{rounded(self.ours)} s",
            "Peer": f"{self.peer}: {rounded(self.theirs)} s",
            "Ratio": f"{rounded(ratio)}x",
            "Goal": marked(f"{self.target:,g}x", is_missed=ratio < self.target),
        }


@dataclass(frozen=True)
class Figure:
    """A measurement with no peer, and the limit that it should stay under, if any."""

    work: str
    value: float
    unit: str
    limit: float | None = None

    def cells(self):
        goal = marked(f"under {self.limit:,}", self.value > self.limit) if self.limit else ""
        return {"Work": self.work, "msnb": f"{rounded(self.value)} {self.unit}", "Goal": goal}


def marked(text, is_missed):
    return text + MISSED if is_missed else text


def rounded(value):
    return f"{float(f'{value:.3g}'):,.10g}"


def seconds(function, repeats=3, warm_up=True):
    """The median wall time of a call."""
    if warm_up:
        function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def r_seconds(setup, timed, **arrays):
    """The wall time of the R code `timed`, run after `setup` with the arrays defined."""
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, values in arrays.items():
            values = np.asarray(values, dtype=float)
            values.T.tofile(Path(folder, name))
            lines.append(f"{name} <- readBin('{name}', 'double', {values.size})")
            if values.ndim == 2:
                lines.append(f"dim({name}) <- c{values.shape}")
        lines += [setup, f"took <- system.time({{{timed}}})[['elapsed']]", "cat('\\n', took)"]
        Path(folder, "peer.R").write_text("\n".join(lines))
        return float(_words(["Rscript", "peer.R"], folder)[-1])


def python_numbers(code):
    """The numbers that code prints in a fresh Python, and then its peak megabytes (Linux only)."""
    peak = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024)"
    return [float(word) for word in _words([sys.executable, "-c", f"{code}\n{peak}"])]


def peak_megabytes(code):
    return python_numbers(code)[-1]


def _words(command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout.split()
