"""The best views, as a reader with no Python gets them."""

import numpy as np
import pytest
from lxml import html

from benchmarks.lab import chromium_path, open_page
from msnb.rdp import ViewSettings
from msnb.widgets._gallery import gallery

SETTINGS = ViewSettings(["<b>x</b>", "$a_b$"], [1, 2, 3, 4], metric="cityblock")


@pytest.fixture(scope="module")
def data(shifted):
    made = shifted((12, 12, 6), 8, 1.5)
    labels = np.repeat([*SETTINGS.classes, "{{ 1 }}"], [12, 12, 6])
    names = [f'"><i>{number} & co' for number in range(30)]
    return made.replace(y=labels, samples=names).partition(0.75)


def test_each_sample_is_drawn_where_python_put_it_and_its_name_is_text(data):
    page = html.fromstring(gallery(data, SETTINGS)["text/html"])
    assert page.xpath("//b | //i | //script") == []
    assert "Simulated data" in page.text_content()
    pictures = page.xpath("//svg[@class='plane']")
    assert len(pictures) == 10
    ranked = SETTINGS.census(data)
    for rank, picture in enumerate(pictures):
        view = SETTINGS.replace(references=ranked.references(rank)).project(data)
        assert picture.get("aria-label") == view.headline()
        drawn = {
            text.text.split(": ")[0]: mark.get("transform")[len("translate(") : -1].split()
            for mark, text in picture.xpath(".//g[@class='sample']")
        }
        pixels = np.array([drawn[name] for name in data.samples.index], dtype=float) * [1, -1]
        shares = [(z - z.min(0)) / np.ptp(z, 0) for z in (pixels, view.coordinates.to_numpy())]
        assert shares[0] == pytest.approx(shares[1], abs=1e-3)


@pytest.mark.slow
def test_a_reader_steps_through_views_and_points_at_a_sample(data, missing):
    if not chromium_path():
        missing("Chromium or Playwright is not installed")
    ranked = SETTINGS.census(data)
    with open_page() as page:
        page.set_content("".join(gallery(data, SETTINGS)["text/html"] for _ in range(2)))
        first, second = page.locator(".msnb-views").all()
        for label, rank in [("Next", 1), ("7", 6), ("Previous", 5)]:
            second.get_by_text(label, exact=True).locator("visible=true").click()
            view = SETTINGS.replace(references=ranked.references(rank)).project(data)
            assert second.locator("div > p:visible").last.inner_text() == view.headline()
        assert first.locator("label.current:visible").inner_text() == "1"
        assert page.locator(".sample text:visible").count() == 0
        second.locator(".sample:visible > g").last.hover()
        name = view.samples.query("split == 'validation'").index[-1]
        assert (
            page.locator(".sample text:visible").text_content()
            == f"{name}: {{{{ 1 }}}}, validation"
        )
