"""The explorer in JupyterLab, in a real browser."""

import re

import pytest

from benchmarks.lab import chromium_path, open_lab

pytestmark = pytest.mark.slow


def test_two_clicks_change_the_references_and_the_errors(tmp_path, missing):
    if not chromium_path():
        missing("Chromium or Playwright is not installed")
    with open_lab(tmp_path / "mes carnets é") as lab:
        lab.notebook.locator("h1", has_text="pure noise").wait_for()
        lab.run_notebook("05_rdp_iris")
        before = lab.status()
        for name in lab.click_samples(2):
            assert name in lab.status(after=before)
        errors = [re.search(r"gets wrong (\d+) of", text)[1] for text in (before, lab.status())]
        assert errors[0] != errors[1]
        assert lab.complaints() == []
