"""Tables in which each spectrum has a column of positions of its own."""

import re

import numpy as np
import pandas as pd

from msnb.io._axes import in_order, kind_of_axis
from msnb.io._grid import Grid
from msnb.io._measurements import Measurements, Options
from msnb.io._names import AXIS_HEADING, is_number, kept_apart
from msnb.io._numbers import parse
from msnb.io._spectrum import Spectrum
from msnb.io._stacking import on_one_axis


def read_paired_axes(grid: Grid, above: list[list[str]], options: Options) -> Measurements | None:
    """The spectra on one axis, or None if the columns are not pairs of axis and intensity.

    `above` holds the rows over the header, where some instruments put each pair's name.
    """
    header = list(filter(None, grid.row(0)))
    titles = [re.sub(r"[._ ]*\d+$", "", heading) for heading in header[:200:2]]
    if len(header) < 4 or len(header) % 2 or not any(map(is_number, grid.row(1)[:1])):
        return None
    if not all(map(AXIS_HEADING.search, titles)) and len(set(header[::2])) > 1:
        return None
    names = header[1::2]
    if len(set(names)) == 1 and above and len(names) == sum(map(bool, above[-1])):
        names = list(filter(None, above[-1]))
    values = parse(grid, options.decimal).values[1:, : len(header)]
    spectra = []
    for axis, intensity in zip(values.T[::2], values.T[1::2], strict=True):
        points = np.flatnonzero(np.isfinite(axis) & ~np.isnan(intensity))
        if len(np.unique(axis[points])) < max(5, 0.9 * len(points)) or not in_order(axis[points]):
            return None
        points = points[np.argsort(axis[points])]
        spectra.append(
            Spectrum(axis[points], intensity[points], kind_of_axis(axis[points], titles[0]))
        )
    notes = [*grid.notes, "Each spectrum has its own column of positions."]
    names = kept_apart(names)
    axis, X, kind = on_one_axis(names, spectra, options.kind, notes)
    return Measurements(X, axis, pd.DataFrame(index=names), kind, notes)
