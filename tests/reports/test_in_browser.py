"""The audit's page on a phone and on paper, with long and non-Latin names."""

from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from benchmarks import lab
from msnb.reports import run_audit

pytestmark = pytest.mark.slow

HEALTHY, ILL = "健康对照组", "High-grade serous ovarian carcinoma, FIGO stage III-IV"
A4_TEXT_WIDTH = 680  # pixels, inside margins of 15 mm

# Every element that reaches past the window's edge, or hides some of its own content.
CLIPPED = """() => [...document.querySelectorAll('body *')].filter(element => {
    const box = element.getBoundingClientRect();
    const hides = element.clientWidth && element.scrollWidth > element.clientWidth + 1;
    return box.width && (box.left < -1 || box.right > innerWidth + 1 || hides);
}).map(element => element.outerHTML.slice(0, 120))"""

# Every text of a drawing that reaches past its edge.
OUTSIDE = """() => {
    const edge = document.querySelector('svg').getBoundingClientRect();
    return [...document.querySelectorAll('text')].filter(text => {
        const box = text.getBoundingClientRect();
        return box.left < edge.left - 1 || box.right > edge.right + 1
            || box.top < edge.top - 1 || box.bottom > edge.bottom + 1;
    }).map(text => text.textContent);
}"""


@pytest.fixture(scope="module")
def page(tmp_path_factory, missing):
    if not lab.chromium_path():
        missing("Chromium or playwright is not installed")
    rng, folder = np.random.default_rng(1), tmp_path_factory.mktemp("simulated")
    values = rng.normal(5, 0.5, (90, 120))
    values[40:80, :8] += 0.7
    values[1] = values[2]  # so that the verdict names two samples
    table = pd.DataFrame(
        np.exp(values),
        [f"2024_cohort_A_plasma_extraction_with_methanol_患者_{n:x}z" for n in range(90)],
        [f"Immunoglobulin_heavy_constant_gamma_glycoform_{n}_蛋白" for n in range(120)],
    )
    mostly_berlin = rng.random(90) < np.repeat([0.8, 0.25, 0.5], [40, 40, 10])
    table.insert(0, "Site", np.where(mostly_berlin, "Charité Universitätsmedizin", "北京协和医院"))
    table.insert(0, "Age", rng.integers(40, 80, 90))
    table.insert(0, "Sex", rng.choice(["F", "M"], 90))
    table.insert(0, "split", np.where(np.arange(90) % 5, "train", "validation"))
    table.insert(0, "Group", np.repeat([HEALTHY, ILL, "QC"], [40, 40, 10]))
    table.to_csv(folder / "卵巢癌 plasma study.csv")
    options = {"positive": ILL, "panel": 3, "prevalence": 0.02, "drop": ["Sex"]}
    run_audit({"dataset": folder / "卵巢癌 plasma study.csv", **options}, folder / "audit")
    with lab.open_page() as page:
        page.goto((folder / "audit/index.html").as_uri())
        yield page


@pytest.mark.parametrize(
    ("media", "width"), [("screen", 390), ("screen", 768), ("print", A4_TEXT_WIDTH)]
)
def test_nothing_is_clipped(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 844})
    assert page.locator("table.results").count() >= 10
    assert page.evaluate(CLIPPED) == []


def test_a_phones_first_screen_says_what_was_studied_and_what_was_found(page):
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 390, "height": 664})  # less the browser's own bars
    reason = page.locator(".verdict p").first.bounding_box()
    assert reason["y"] + reason["height"] < 664
    facts = page.locator(".facts").inner_text()
    for wanted in (
        "卵巢癌 plasma study",
        HEALTHY,
        ILL,
        "'Sex'",
        "10 QC rows",
        "Date",
        "specificity",
    ):
        assert wanted in facts


def test_no_figure_loses_its_text_or_shrinks_to_a_thumbnail(page):
    pictures = page.locator("img").evaluate_all("all => all.map(each => each.src)")
    assert len(pictures) >= 12
    sheet = page.context.browser.new_page()
    for picture in pictures:
        sheet.set_content(b64decode(picture.partition(",")[2]).decode())
        assert sheet.evaluate(OUTSIDE) == []
        panels = sheet.locator("g[id^=axes_] > g[id^=patch_]:first-child").all()
        assert sum(panel.bounding_box()["width"] for panel in panels) > 250
