"""One permutation of the audit's test, against R's pls on as many folds, each on one core."""

import numpy as np

from benchmarks.harness import Ratio, r_seconds, seconds
from msnb.audit._signal import SIGNAL_LEVEL, Tester, _scorer
from msnb.audit._units import Units

R_PERMUTATIONS = 10
PLS = f"""
for (permutation in 1:{R_PERMUTATIONS}) {{
  z <- sample(y)
  for (fold in seq_len(nrow(held))) {{
    test <- held[fold, ] > 0
    fit <- kernelpls.fit(X[!test, ], z[!test], ncomp = 2, stripped = TRUE)
    X[test, ] %*% fit$coefficients[, 1, 2]
  }}
}}
"""


def run():
    tester = Tester(n_jobs=1)
    for n_rows, n_features in [(60, 300), (24, 2000), (250, 5000)]:
        y = np.arange(n_rows) % 2
        Z = np.random.default_rng(0).standard_normal((n_rows, n_features))
        Z[:, :20] += 2 * y[:, None]  # with a signal, the test does not stop early
        units = Units.of(Z, y, None)
        folds = _scorer(units, np.zeros(n_rows, dtype=int), 0).folds
        held = [np.isin(np.arange(n_rows), fold.test) for fold in folds]
        ours = seconds(lambda units=units: tester.test(units, level=SIGNAL_LEVEL)) / 1000
        arrays = {"X": units.scores, "y": units.codes, "held": held}
        theirs = r_seconds("suppressMessages(library(pls))", PLS, **arrays) / R_PERMUTATIONS
        work = f"A permutation of {len(folds)} folds, {n_rows} x {n_features:,}"
        yield Ratio(work, "`pls`", ours, theirs, 100)
