"""What a user waits for: start-up, the report, the audit, an interrupt and a click."""

import _thread
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import msnb
from benchmarks import lab, studies
from benchmarks.harness import Figure, seconds


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)


def cold_and_warm(work, arguments, limit):
    """Cold is with no compiled kernel at hand, as after installing."""
    with tempfile.TemporaryDirectory() as folder:
        out, cache = Path(folder, "out"), str(Path(folder, "kernels"))
        for state in ("cold", "warm"):
            start = time.perf_counter()
            python("-m", "msnb", *arguments, "--out", out, NUMBA_CACHE_DIR=cache)
            yield Figure(f"{work}, {state}", time.perf_counter() - start, "s", limit)
            notebooks = [json.loads(path.read_bytes()) for path in out.glob("*.ipynb")]
            if len(notebooks) > 1:
                cells = [cell["metadata"]["papermill"] for n in notebooks for cell in n["cells"]]
                slowest = max(cell["duration"] for cell in cells)
                yield Figure(f"Its slowest cell, {state}", slowest, "s", 20)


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
    yield Figure("`import msnb`", seconds(lambda: python("-c", "import msnb")), "s", 1)
    yield Figure("`msnb --help`", seconds(lambda: python("-m", "msnb", "--help")), "s", 1)
    yield from cold_and_warm("`msnb run`, 13 notebooks", ["run"], 300)
    yield from cold_and_warm("`msnb audit ovarian`", ["audit", "ovarian"], 60)
    ovarian = studies.slide_partition()
    stop = seconds_to_stop(lambda: msnb.selection.search_subsets(ovarian, 3))
    yield Figure("From an interrupt to idle, in all ovarian triples", stop, "s", 2)
    yield Figure("Median click to paint in Chromium, iris", click_to_paint(), "ms")
