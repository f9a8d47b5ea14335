"""Users' text in figures: drawn as it is, whatever its length or script."""

import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

_LONGEST_NAME = 36
_LEGEND_LETTERS = 24
_LETTERS_PER_INCH = 11


def plain(text: object) -> str:
    """A user's text as matplotlib must be given it, to be drawn as it is."""
    # A legend drops labels that start with an underscore; a zero-width space hides it.
    escaped = str(text).replace("$", r"\$")
    return f"\u200b{escaped}" if escaped.startswith("_") else escaped


def feature_labels(features: Iterable[object], longest: int = _LONGEST_NAME) -> list[str]:
    """Short labels for features or samples that are shown together. Unlike names stay unlike."""
    features = list(features)
    names = [f"{each:.6g}" if isinstance(each, float) else str(each) for each in features]
    if len(set(names)) < len(set(features)):
        names = [str(each) for each in features]
    labels = [_shortened(name, names, longest) for name in names]
    if len(set(labels)) < len(set(names)):
        return [wrapped(plain(name), longest) for name in names]
    return [plain(label) for label in labels]


def feature_label(feature: object) -> str:
    """A short label for a feature that is shown alone."""
    return feature_labels([feature])[0]


def wrapped(text: str, letters: int) -> str:
    """Text from `plain`, in lines about as wide as so many Latin letters."""
    if "$" in text.replace(r"\$", ""):
        return text  # a formula
    lines = []
    for line in text.replace(r"\$", "$").split("\n"):
        wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in line)
        width = letters * len(line) // max(1, len(line) + wide)
        lines += textwrap.wrap(line, max(width, 6)) or [""]
    return "\n".join(lines).replace("$", r"\$")


def fit_text(figure: Figure) -> None:
    """Wrap legends, titles and axis labels, and give each text a font that has its letters."""
    beside = [legend for legend in figure.legends if legend.get_gid() != "top"]
    legend_inches = max((_wrap_legend(figure, legend) for legend in beside), default=0)
    for axes in figure.axes:
        grid = axes.get_gridspec()
        rows, columns = grid.get_geometry() if grid else (1, 1)
        across = (figure.get_figwidth() - legend_inches - 0.5) / columns
        room = {axes.title: across, axes.xaxis.label: across}
        room[axes.yaxis.label] = figure.get_figheight() / rows
        for text, inches in room.items():
            text.set_text(wrapped(text.get_text(), int(inches * _LETTERS_PER_INCH)))
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            others = {_family_with(letter) for letter in text.get_text()} - {""}
            text.set_fontfamily(["DejaVu Sans", *sorted(others), "sans-serif"])


def _shortened(name: str, names: list[str], longest: int) -> str:
    """A long name's start, and the part in which it first differs from the name most like it."""
    if len(name) <= longest:
        return name
    others = [other for other in names if other != name]
    shared = max((_shared_letters(name, other) for other in others), default=0)
    if shared < longest - 4:
        return f"{name[: longest - 1]}…"
    start = min(shared - 4, len(name) - longest // 2)
    stop = start + longest // 2
    ending = name[start:stop] + ("…" if stop < len(name) else "")
    return f"{name[: longest // 2 - 2]}…{ending}"


def _shared_letters(first: str, second: str) -> int:
    unlike = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(unlike, min(len(first), len(second)))


def _wrap_legend(figure: Figure, legend: Legend) -> float:
    """Wrap a side legend, make the figure tall enough, and return the inches taken across."""
    texts = [*legend.get_texts(), legend.get_title()]
    for text in texts:
        text.set_text(wrapped(text.get_text(), _LEGEND_LETTERS))
    lines = [line for text in texts for line in text.get_text().split("\n")]
    if figure.get_figheight() < 0.21 * len(lines):
        figure.set_figheight(0.21 * len(lines))
    return 0.5 + max(map(len, lines)) / _LETTERS_PER_INCH


@cache
def _family_with(letter: str) -> str:
    """An installed font that has this letter; nothing if the usual font has it, or none does."""
    usual = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    if not letter.isprintable() or usual.get_char_index(ord(letter)):
        return ""
    for path in _installed_fonts():
        try:
            font = font_manager.get_font(path)
            if font.get_char_index(ord(letter)):
                return _registered(path)
        except (OSError, RuntimeError, NotImplementedError):  # a broken or bitmap font
            continue
    return ""


@cache
def _registered(path: str) -> str:
    font_manager.fontManager.addfont(path)  # matplotlib's own list may be older than the font
    return font_manager.get_font(path).family_name


@cache
def _installed_fonts() -> list[str]:
    """Their paths, plain sans-serif faces first."""

    def plainness(path: str) -> tuple[bool, bool, str]:
        name = path.lower()
        styled = any(word in name for word in ("bold", "italic", "oblique", "light", "mono"))
        return styled, "sans" not in name, name

    return sorted(font_manager.findSystemFonts(), key=plainness)
