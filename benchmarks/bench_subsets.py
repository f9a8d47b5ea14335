"""Subset search and region fitness against MASS and mlxtend, whose time is scaled from a sample."""

from math import comb

import numpy as np
from mlxtend.feature_selection import ExhaustiveFeatureSelector
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut

from benchmarks import studies
from benchmarks.harness import Figure, Ratio, peak_megabytes, r_seconds, seconds
from msnb.selection import search_subsets
from msnb.selection._region_fitness import Fitness

SAMPLE = 10_000
MASS = """parallel::mclapply(1:cores, function(core) for (s in seq(core, nrow(S), cores))
  try(sum(lda(X[, S[s, ]], y, CV = TRUE, prior = c(.5, .5))$class != y), TRUE), mc.cores = cores)"""


def mass_per_subset(data, size, cores=2):
    train, rng = data.training(), np.random.default_rng(0)
    X = train.X[:, train.X.std(axis=0) > 0]
    subsets = [rng.choice(X.shape[1], size, replace=False) + 1 for _ in range(SAMPLE)]
    y = train.y == train.classes[1]
    return (
        r_seconds(f"library(MASS); y <- factor(y); cores <- {cores}", MASS, X=X, y=y, S=subsets)
        / SAMPLE
    )


def mlxtend_per_subset(data):
    train = data.training()
    lda = LinearDiscriminantAnalysis(priors=[0.5, 0.5])
    search = ExhaustiveFeatureSelector(lda, 2, 2, False, cv=LeaveOneOut(), n_jobs=2)
    return seconds(lambda: search.fit(train.X[:, 3000:3009], train.y), 1) / comb(9, 2)


def against_mass(work, data, size, target, n_random=None):
    count = n_random or comb(data.X.shape[1], size)
    ours = seconds(lambda: search_subsets(data, size, n_random=n_random), 1, count < 10**9)
    return Ratio(f"{work} ({count:,})", "MASS", ours, count * mass_per_subset(data, size), target)


def region_fitness(name, data):
    train, rng = data.training(), np.random.default_rng(0)
    fitness = Fitness(train.X, (train.y == train.classes[1]) * 1, False, 2.0)
    starts = np.sort(rng.integers(data.X.shape[1] - 20, size=(200, 100, 5)))
    generations = np.stack([starts, starts + 20], axis=-1)
    # A search breeds on one core, so R gets one too. It is spared the regions' means.
    ours = seconds(lambda: [fitness(population) for population in generations])
    return Ratio(
        f"Fitness of 20,000 sets of 5 regions on one core, {name}",
        "MASS",
        ours,
        20_000 * mass_per_subset(data, 5, 1),
        50,
    )


def run():
    ovarian, rng = studies.slide_partition(), np.random.default_rng(0)
    shuffled = ovarian.replace(y=rng.permutation(ovarian.y))
    yield (pairs := against_mass("All ovarian pairs", ovarian, 2, 10_000))
    yield Ratio(pairs.work, "mlxtend", pairs.ours, comb(15_154, 2) * mlxtend_per_subset(ovarian))
    search = (
        "import msnb, benchmarks.studies as s; msnb.selection.search_subsets(s.slide_partition())"
    )
    yield Figure("Peak memory of all ovarian pairs", peak_megabytes(search), "MB", 500)
    some = (np.sort(rng.choice(15_154, 5000, replace=False)) + 1).tolist()
    yield against_mass(
        "Triples of 5,000 ovarian points", ovarian.select(feature_numbers=some), 3, 200_000
    )
    yield against_mass("Ovarian pairs, labels shuffled", shuffled, 2, 10_000)
    yield against_mass(
        "Ovarian triples, labels shuffled", shuffled.select(feature_numbers=some[::3]), 3, 200_000
    )
    for size in (4, 5, 6):
        yield against_mass(f"Random ovarian sets of {size}", ovarian, size, 2, 10**6)
    yield region_fitness("ovarian", ovarian)
    for name, make in studies.SHAPES.items():
        if len((data := make()).classes) == 2:
            yield against_mass(f"Pairs, {name}", data, 2, 10_000)
            few = data.select(feature_numbers=range(1, min(data.X.shape[1], 1000) + 1))
            yield against_mass(f"Triples, {name}", few, 3, 200_000)
            yield region_fitness(name, data)
