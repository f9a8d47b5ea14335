"""Draw the README's pictures with the product: `python -m scripts.pictures`."""

import tempfile
from pathlib import Path

from benchmarks.lab import open_lab, open_page
from msnb.reports import run_audit

DOCS = Path(__file__).parent.parent / "docs"

with tempfile.TemporaryDirectory() as folder:
    run_audit({"dataset": "ovarian", "stand_in": False}, Path(folder, "audit"))
    with open_page() as page:
        page.set_viewport_size({"width": 900, "height": 430})
        page.goto(Path(folder, "audit", "index.html").as_uri())
        page.screenshot(path=DOCS / "verdict.png")
    with open_lab(Path(folder, "notebooks")) as lab:
        lab.run_notebook("06_rdp_srbct")
        lab.status()
        lab.canvas.scroll_into_view_if_needed()
        lab.page.wait_for_timeout(2000)
        explorer = lab.notebook.locator(".widget-vbox:has(.jupyter-matplotlib)").first
        explorer.screenshot(path=DOCS / "explorer.png")
