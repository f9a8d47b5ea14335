"""Driving `msnb lab` in headless Chromium, for the browser test, a benchmark and the pictures."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from scipy import ndimage

from msnb.plots._style import PALETTE

# Nothing but loopback resolves, so neither the browser nor a page can reach out.
CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
OFFLINE_LAB = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',
    "apputils-extension/notification": '{"fetchNews": "false"}',
}


def chromium_path():
    return find_spec("playwright") and shutil.which("chromium")


@contextmanager
def open_page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM)
        page = browser.new_page(viewport={"width": 1300, "height": 1200})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


@contextmanager
def open_lab(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home, open_page() as page:
        for name, content in SETTINGS.items():
            path = Path(home, f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
        options += ["--IdentityProvider.token=test", "--expose-app-in-browser", *OFFLINE_LAB]
        environment = os.environ | {"JUPYTER_CONFIG_DIR": home, "MSNB_OFFLINE": "1"}
        command = [sys.executable, "-m", "msnb", "lab", str(folder), *options]
        log = Path(home, "log")
        with log.open("w") as stream:
            server = subprocess.Popen(command, env=environment, stdout=stream, stderr=stream)
        try:
            while "is running at" not in log.read_text():
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            page.goto(f"http://127.0.0.1:{port}/?token=test")
            page.locator(".jp-Notebook .jp-Cell").first.wait_for()
            yield Lab(page)
        finally:
            server.terminate()
            server.wait()


class Lab:
    def __init__(self, page):
        self.page = page
        self.notebook = page.locator(".jp-NotebookPanel")
        self.canvas = self.notebook.locator(".jupyter-matplotlib-canvas-div")

    def run_notebook(self, name):
        self.page.evaluate(
            """async path => {
                const panel = await jupyterapp.commands.execute('docmanager:open', {path});
                for (const other of [...jupyterapp.shell.widgets('main')])
                    if (other !== panel) other.dispose();
                await panel.context.ready;
                await panel.sessionContext.ready;
                await panel.sessionContext.session.kernel.info;
                await jupyterapp.commands.execute('notebook:run-all-cells');
            }""",
            f"{name}.ipynb",
        )

    def run_new_cell(self, source):
        """Add a cell to the end of the open notebook, and run it."""
        self.page.evaluate(
            """async source => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.model.sharedModel.addCell({cell_type: 'code', source});
                notebook.activeCellIndex = notebook.widgets.length - 1;
                await jupyterapp.commands.execute('notebook:run-cell');
            }""",
            source,
        )

    def reopen(self):
        """Save the open notebook, shut its kernel down, and load it in a fresh page."""
        path = self.page.evaluate(
            """async () => {
                const panel = jupyterapp.shell.currentWidget;
                await panel.context.save();
                await panel.sessionContext.shutdown();
                return panel.context.path;
            }"""
        )
        self.page.goto(f"{self.page.url.split('/lab')[0]}/lab/tree/{path}?reset")
        self.notebook.locator(".jp-OutputArea-output img").first.wait_for()

    def complaints(self):
        """Errors and warnings in the notebook's outputs."""
        return self.notebook.locator('[data-mime-type$="jupyter.stderr"]').all_inner_texts()

    def status(self, after=None):
        """The explorer's sentence, once it differs from `after`."""
        sentence = self.notebook.locator(".widget-html p", has_text="the separator gets wrong")
        return sentence.filter(has_not_text=after).inner_text() if after else sentence.inner_text()

    def disks(self):
        """Where single samples of the first class are drawn, as found in the canvas' pixels."""
        self.canvas.scroll_into_view_if_needed()
        colour = 0.8 * np.array(to_rgb(PALETTE[1])) + 0.2
        for _ in range(100):
            pixels = imread(BytesIO(self.canvas.screenshot()))[:, :, :3]
            inside = np.abs(pixels[:, : int(0.72 * pixels.shape[1])] - colour).max(axis=2) < 0.03
            blobs, count = ndimage.label(ndimage.binary_erosion(inside))
            if count > 5:
                centres = ndimage.center_of_mass(inside, blobs, range(1, count + 1))
                return [{"x": x, "y": y} for y, x in centres]
            time.sleep(0.1)
        raise TimeoutError("The explorer was never painted.")

    def click_samples(self, count):
        """Click the topmost samples of a class, and return the names that hovering gave them."""
        names = []
        for position in self.disks()[:count]:
            label = self.notebook.locator(
                ".widget-html p", has_text=re.compile(r": .*, (train|validation)$")
            )
            self.canvas.hover(position=position)
            label = label.filter(has_not_text=f"{names[-1]}:") if names else label
            names.append(label.inner_text().split(":")[0])
            self.canvas.click(position=position)
        return names
