"""What a user waits for, from process start, beside the first release in the same run.

The first release's own commands take most of this.
"""

import _thread
import os
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import msnb
from benchmarks import lab, studies
from benchmarks.harness import Figure, Ratio, seconds

FIRST_RELEASE = "ecb612a"
ROOT = Path(__file__).parent.parent
SERIES = [f"{number:02}" for number in range(13)]


class Wait(NamedTuple):
    total: float
    first_result: float  # until standard output's first line
    longest_silence: float


class Version:
    """A copy of msnb with its own folder of results and of compiled kernels, at first empty."""

    def __init__(self, source, folder):
        self.folder = folder
        folder.mkdir()
        simulated_study().to_csv(folder / "study.csv")
        kernels = str(folder / "kernels")
        self.environment = os.environ | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": kernels}
        subprocess.run([sys.executable, "-m", "compileall", "-q", source / "msnb"], check=True)

    def wait_for(self, *words):
        command = [sys.executable, "-u", "-m", "msnb", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        start, lines = time.perf_counter(), []
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, **pipes) as process:
            lines.extend((time.perf_counter() - start, line) for line in process.stdout)
        total = time.perf_counter() - start
        if process.returncode:
            raise RuntimeError(b"".join(line for _, line in lines).decode())
        result = next(moment for moment, line in lines if not line.startswith(b"["))
        return Wait(total, result, np.diff([0, *(moment for moment, _ in lines), total]).max())


def simulated_study():
    """60 x 300 log-normal features, of which ten differ by one standard deviation."""
    values = np.random.default_rng(0).standard_normal((60, 300))
    values[30:, :10] += 1
    table = pd.DataFrame(np.exp(values + 5)).add_prefix("m")
    table.insert(0, "Group", np.repeat(["control", "case"], 30))
    return table.rename_axis("id")


def commands(folder):
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder / "source", filter="data")
    now, first = Version(ROOT, folder / "now"), Version(folder / "source", folder / "first")
    silences = []
    for work, words, repeats in [
        ("`msnb audit`, 60 x 300, first use", ["audit", "study.csv"], 1),
        ("`msnb audit`, 60 x 300", ["audit", "study.csv"], 3),
        ("`msnb predict`, 60 samples", ["predict", "audit/model.npz", "study.csv"], 3),
        ("`msnb run`, notebooks 00-12, first use", ["run", *SERIES], 1),
        ("`msnb run`, notebooks 00-12", ["run", *SERIES], 1),
        ("`msnb audit ovarian`", ["audit", "ovarian", "--out", "spectra"], 3),
    ]:
        turns = [(now.wait_for(*words), first.wait_for(*words)) for _ in range(repeats)]
        ours, theirs = (Wait(*median) for median in np.median(turns, axis=0))
        yield Ratio(work, FIRST_RELEASE, ours.total, theirs.total)
        if words[0] == "audit":
            yield Figure(f"{work}, until the verdict is printed", ours.first_result, "s")
        silences += [wait.longest_silence for wait, _ in turns]
    yield Figure("The longest silence in any of those commands", max(silences), "s", 2)


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def seconds_to_stop(search):
    threading.Timer(5, _thread.interrupt_main).start()
    start, busy = time.perf_counter() + 5, np.inf
    with suppress(KeyboardInterrupt):
        search()
    while busy > 0.01:  # until the workers are idle too
        before = time.process_time()
        time.sleep(0.05)
        busy = time.process_time() - before
    return time.perf_counter() - start


# Resolves on the first frame after the canvas' pixels change, following a click on the page.
_PAINTED = """() => { window.painted = new Promise(resolve => addEventListener('mousedown', () => {
    const start = performance.now(), draw = CanvasRenderingContext2D.prototype.drawImage;
    CanvasRenderingContext2D.prototype.drawImage = function (...args) {
        CanvasRenderingContext2D.prototype.drawImage = draw;
        requestAnimationFrame(() => resolve(performance.now() - start));
        return draw.apply(this, args);
    };
}, {once: true, capture: true})) }"""


def click_to_paint():
    with tempfile.TemporaryDirectory() as folder, lab.open_lab(folder) as browser:
        browser.run_notebook("05_rdp_iris")
        times = []
        for turn in range(9):
            position = browser.disks()[turn]
            browser.canvas.hover(position=position)
            time.sleep(0.5)
            browser.page.evaluate(_PAINTED)
            browser.canvas.click(position=position)
            late = "new Promise(resolve => setTimeout(() => resolve(Infinity), 3000))"
            times.append(browser.page.evaluate(f"Promise.race([painted, {late}])"))
    return np.median(times)


def run():
    yield Figure("`msnb --help`", seconds(lambda: python("-m", "msnb", "--help")), "s", 1)
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(Path(folder))
    ovarian = studies.slide_partition()
    stop = seconds_to_stop(lambda: msnb.selection.search_subsets(ovarian, 3))
    yield Figure("From an interrupt to idle, in all ovarian triples", stop, "s", 2)
    yield Figure("Median click to paint in Chromium, iris", click_to_paint(), "ms")
