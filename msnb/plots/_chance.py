"""How a result stands against chance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from msnb.plots._style import ACCENT, GREY, PALETTE, new_figure, side_legend
from msnb.plots._text import plain
from msnb.splits import permutation_p_value

if TYPE_CHECKING:
    from msnb.selection import ChanceCensus
    from msnb.validation import PermutationTest


def p_values(class_sizes: Sequence[int], error: float) -> Figure:
    """Draw the exact p-value of every error, balanced and counting.

    Parameters
    ----------
    class_sizes : (int, int)
        The independent test samples of each class.
    error : float
        The error to mark.

    Returns
    -------
    Figure
    """
    from msnb.validation import chance_p_value  # slow to load, and only this figure needs it

    figure, axes = new_figure(False, size=(7.5, 4))
    errors = np.linspace(min(0.1, error), max(0.5, error), 161)
    for colour, name in zip(PALETTE, ("balanced", "counting"), strict=False):
        balanced = name == "balanced"
        logs = [chance_p_value(each, class_sizes, balanced, log10=True) for each in errors]
        label = f"{name}: p = {chance_p_value(error, class_sizes, balanced):.2g}"
        axes.step(errors, logs, color=colour, where="post", label=label)
        axes.plot(error, chance_p_value(error, class_sizes, balanced, True), "o", color=colour)
    axes.axhline(np.log10(0.05), color=GREY, linestyle=":", label="p = 0.05")
    axes.set_xlabel(f"Error on {class_sizes[0]} + {class_sizes[1]} independent samples")
    axes.set_ylabel("log10 of the p-value")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    side_legend(figure, axes)
    return figure


def permutations(test: PermutationTest) -> Figure:
    """Draw the error with the real labels among those with permuted ones.

    Parameters
    ----------
    test : PermutationTest
        From `msnb.validation.permutation_test`.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(test.simulated, size=(7.5, 3.2))
    axes.hist(test.permuted, bins=20, color=PALETTE[7], label="permuted labels")
    label = f"real labels\np = {test.p_value:.2g}"
    axes.axvline(test.observed, color=ACCENT, linewidth=2, label=label)
    axes.set(xlabel="Balanced error", ylabel="Permutations", xlim=(-0.01, None))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    side_legend(figure, axes)
    return figure


def shuffles(real: float, shuffled: Mapping[str, ArrayLike], simulated: bool = False) -> Figure:
    """Draw the error with the real labels among those of several kinds of shuffle.

    Parameters
    ----------
    real : float
        The error with the real labels.
    shuffled : mapping of str to array
        Each kind of shuffle, and its errors. The legend gives its p-value.
    simulated : bool
        Say so on the figure.

    Returns
    -------
    Figure
    """
    figure, axes = new_figure(simulated, size=(8, 3.2))
    edges = np.linspace(0, 1, 26)
    for colour, (name, errors) in zip([GREY, *PALETTE], shuffled.items(), strict=False):
        label = f"{plain(name)}: p = {permutation_p_value(np.less_equal(errors, real)):.2g}"
        counts = np.histogram(errors, edges)[0]
        axes.stairs(counts, edges, fill=True, color=colour, alpha=0.55, label=label)
    axes.axvline(real, color=ACCENT, linewidth=2, label="real labels")
    highest = max(np.max(errors) for errors in [real, *shuffled.values()])
    axes.set(xlabel="Held-out error", ylabel="Shuffles", xlim=(-0.03, max(0.75, highest + 0.05)))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    side_legend(figure, axes)
    return figure


def chance_census(result: ChanceCensus) -> Figure:
    """Draw what a subset search found, beside what luck alone gives it.

    Parameters
    ----------
    result : ChanceCensus
        From `msnb.selection.chance_census`.

    Returns
    -------
    Figure
    """
    figure, (left, right) = new_figure(result.simulated, 1, 2, size=(9, 3.4))
    fewest = result.permuted["fewest_errors"].value_counts()
    left.bar(fewest.index, fewest, color=PALETTE[7], label="permuted labels")
    label = f"real labels\np = {result.p_value:.2g}"
    left.axvline(result.observed.fewest_errors, color=ACCENT, linewidth=2, label=label)
    left.set(xlabel="Fewest leave-one-out errors", ylabel="Permutations")
    left.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    counts = result.permuted["n_near_perfect"]
    real = result.observed.n_near_perfect
    top = max(10, counts.max(), real) * 1.5
    right.hist(counts, [-0.25, 0.25, 0.75, *np.geomspace(1.5, top, 20)], color=PALETTE[7])
    right.axvline(real, color=ACCENT, linewidth=2)
    right.set_xscale("symlog", linthresh=1, linscale=0.5)
    right.set_xlabel(f"Subsets of {result.size} with at most {result.max_errors} error(s)")
    right.set_xlim(-0.5, top)
    side_legend(figure, left)
    return figure
