"""Figures as files for a journal."""

from functools import cache
from io import BytesIO
from pathlib import Path

import matplotlib as mpl
from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from msnb._output import write_atomically
from msnb.plots._style import alt_text

_EDITABLE = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "msnb"}
_USUAL_LETTERS = frozenset(map(chr, range(32, 127))) - {"$"} | {
    "−",
    "…",
    "\N{NO-BREAK SPACE}",
    "\n",
}
_DOTS_PER_INCH = 300  # of layers with too many points to keep as shapes


def for_print(figure: Figure) -> dict[str, bytes]:
    """A finished figure as files in which its text can be edited. Its layout is then frozen.

    Parameters
    ----------
    figure : Figure
        Any figure.

    Returns
    -------
    dict
        The contents of an "svg" and a "pdf" file.
    """
    svg, pdf = BytesIO(), BytesIO()
    with mpl.rc_context(_EDITABLE):  # type: ignore[arg-type]
        about = {"Date": None, "Title": alt_text(figure)}
        figure.savefig(svg, format="svg", dpi=_DOTS_PER_INCH, metadata=about)
        figure.set_layout_engine(None)  # laying out is half of the work, and it is done
        texts = figure.findobj(Text)
        _use_small_font(texts)
        families = {family for text in texts for family in text.get_fontfamily()}
        if any(map(_has_postscript_outlines, families)):
            mpl.rcParams["pdf.fonttype"] = 3  # matplotlib would embed them as TrueType
        figure.savefig(pdf, format="pdf", dpi=_DOTS_PER_INCH, metadata={"CreationDate": None})
    return {"svg": svg.getvalue(), "pdf": pdf.getvalue()}


def _has_postscript_outlines(family: str) -> bool:
    """As many fonts for Chinese and Japanese do."""
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    with Path(path).open("rb") as font:
        return b"CFF " in font.read(1024)  # in the list of its tables


def _use_small_font(texts: list[Text]) -> None:
    """Cutting a PDF's letters from the whole font takes three times as long as drawing it."""
    usual = font_manager.findfont("DejaVu Sans")
    for text in texts:
        font = text.get_fontproperties()
        if _USUAL_LETTERS.issuperset(text.get_text()) and font_manager.findfont(font) == usual:
            small = font.copy()  # the original is a key in matplotlib's caches
            small.set_file(_small_font())
            text.set_fontproperties(small)


@cache
def _small_font() -> Path:
    """The usual letters of the usual font, kept in matplotlib's cache."""
    path = Path(mpl.get_cachedir(), f"msnb-usual-letters-{mpl.__version__}.ttf")
    if not path.exists():
        options = subset.Options(layout_features=[], legacy_kern=True, glyph_names=True)
        options.drop_tables += ["FFTM", "MATH"]
        font = subset.load_font(str(font_manager.findfont("DejaVu Sans")), options)
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(_USUAL_LETTERS))
        cutter.subset(font)
        content = BytesIO()
        font.save(content)
        write_atomically(path, content.getvalue())
    return path
