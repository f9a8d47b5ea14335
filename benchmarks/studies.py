"""Simulated tables of awkward shapes, on which nothing was tuned."""

import numpy as np

import msnb


def table(n, p, shares=(0.5, 0.5), effect=1.0, sparse=False, seed=11):
    """Correlated features, twenty of which carry the classes' differences."""
    rng = np.random.default_rng(seed)
    codes = np.searchsorted(np.cumsum(shares), (np.arange(n) + 0.5) / n)
    X, loadings = rng.standard_normal((n, p)), 0.3 * rng.standard_normal((4, p))
    for row in X:
        row += rng.standard_normal(4) @ loadings
    X[:, rng.choice(p, 20, replace=False)] += (
        effect * rng.standard_normal((len(shares), 20))[codes] * 0.7
    )
    if sparse:
        X = np.maximum(np.round(2 * X) - 1, 0)
    return msnb.Dataset(X, [f"class {code}" for code in codes], simulated=True)


SHAPES = {
    "40 x 500": lambda: table(40, 500),
    "250 x 15,000, no signal": lambda: table(250, 15_000, effect=0),
    "250 x 15,000, 1:9, ties and zeros": lambda: table(250, 15_000, (0.1, 0.9), sparse=True),
    "250 x 15,000, eight classes": lambda: table(250, 15_000, [1 / 8] * 8),
    "2,500 x 500": lambda: table(2500, 500),
}


def slide_partition():
    """The raw ovarian study with the first 61 of each class for training."""
    return msnb.datasets.load("ovarian").partition({"control": 61, "cancer": 61}, None)
