"""Subset searches against MASS, whose time is scaled up from a sample of the subsets."""

from math import comb

import numpy as np

from benchmarks import studies
from benchmarks.harness import Figure, Ratio, peak_megabytes, r_seconds, seconds
from msnb.selection import chance_census, search_subsets

SAMPLE = 10_000
MASS = """parallel::mclapply(1:cores, function(core) for (s in seq(core, nrow(S), cores))
  try(sum(lda(X[, S[s, ]], y, CV = TRUE, prior = c(.5, .5))$class != y), TRUE), mc.cores = cores)"""


def mass_per_subset(data, size):
    train, rng = data.training(), np.random.default_rng(0)
    X = train.X[:, train.X.std(axis=0) > 0]
    subsets = [rng.choice(X.shape[1], size, replace=False) + 1 for _ in range(SAMPLE)]
    y = train.y == train.classes[1]
    setup = "library(MASS); y <- factor(y); cores <- 2"
    return r_seconds(setup, MASS, X=X, y=y, S=subsets) / SAMPLE


def against_mass(work, data, size, target, n_random=None):
    count = n_random or comb(data.X.shape[1], size)
    search_subsets(data, size, n_random=10**5)
    ours = seconds(lambda: search_subsets(data, size, n_random=n_random), 1, warm_up=False)
    return Ratio(f"{work} ({count:,})", "MASS", ours, count * mass_per_subset(data, size), target)


def census_seconds(name, data):
    chance_census(data, n_permutations=1)
    took = seconds(lambda: chance_census(data), 1, warm_up=False)
    return Figure(f"Chance census of pairs, 99 permutations, {name}", took, "s")


def run():
    ovarian, rng = studies.slide_partition(), np.random.default_rng(0)
    shuffled = ovarian.replace(y=rng.permutation(ovarian.y))
    some = (np.sort(rng.choice(15_154, 5000, replace=False)) + 1).tolist()
    search_subsets(studies.table(40, 500))  # loads the screen
    yield against_mass("All ovarian pairs", ovarian, 2, 10_000)
    yield against_mass("Ovarian pairs, labels shuffled", shuffled, 2, 10_000)
    yield against_mass(
        "Triples of 2,500 ovarian points", ovarian.select(feature_numbers=some[::2]), 3, 200_000
    )
    yield against_mass(
        "Ovarian triples, labels shuffled", shuffled.select(feature_numbers=some[::3]), 3, 200_000
    )
    yield against_mass(
        "Triples, 250 x 1,000, no signal", studies.table(250, 1000, effect=0), 3, 200_000
    )
    yield against_mass("Random ovarian sets of 5", ovarian, 5, 2, 10**7)
    yield census_seconds("60 x 2,000", studies.table(60, 2000))
    yield census_seconds("8 x 15,000", studies.table(8, 15_000))
    search = (
        "import msnb, benchmarks.studies as s; msnb.selection.search_subsets(s.slide_partition())"
    )
    yield Figure("Peak memory of all ovarian pairs", peak_megabytes(search), "MB", 500)
