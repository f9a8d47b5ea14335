import signal
import subprocess
import sys
from itertools import combinations
from math import comb

import numpy as np
import pytest

from msnb import Dataset, InputError, datasets
from msnb.parallel import task_seeds
from msnb.selection import SubsetSelector, chance_census, grow_subsets, search_subsets
from msnb.selection._loo import ScaledFeatures, score_quickly, score_subsets
from msnb.selection._pair_counts import count_in_numpy, count_on_few_rows
from msnb.selection._search import search
from msnb.splits import permute_labels


def log_odds(X, y, new):
    means = np.array([X[~y].mean(axis=0), X[y].mean(axis=0)])
    residuals = X - means[y * 1]
    slope = np.linalg.solve(residuals.T @ residuals / (len(X) - 2), means[1] - means[0])
    return (new - means.mean(axis=0)) @ slope


def refitted(data, subset):
    """Errors, squared error and validation errors, by fitting LDA anew for each row."""
    train, is_second = data.is_training, data.y == data.classes[1]
    X, y, sign = data.X[train][:, subset], is_second[train], np.where(is_second, 1, -1)
    odds = [log_odds(np.delete(X, i, 0), np.delete(y, i), X[i]) for i in range(len(X))]
    own, held = odds * sign[train], log_odds(X, y, data.X[~train][:, subset]) * sign[~train]
    return (own <= 0).sum(), np.mean((1 + np.exp(own)) ** -2.0), (held <= 0).sum()


@pytest.mark.parametrize("size", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_search_equals_refitting_whatever_the_units(shifted, size, seed):
    rng = np.random.default_rng(seed)
    data = shifted(rng.integers(8, 18, 2), 9, 1.5, seed).partition(0.7, seed)
    truth = sorted((*refitted(data, list(s)), s) for s in combinations(range(9), size))
    units = 10.0 ** rng.integers(-9, 9, 9)
    found = search_subsets(data.replace(X=(data.X + 1000) * units), size, max_errors=3, keep=7)
    errors, squared, held, subsets = map(np.array, zip(*truth, strict=True))
    assert found.counts.tolist() == np.bincount(errors, minlength=4)[:4].tolist()
    assert found.n_perfect == (errors + held == 0).sum()
    assert np.array(found.best["feature_numbers"].tolist()).tolist() == (subsets[:7] + 1).tolist()
    assert found.best["squared_error"].tolist() == pytest.approx(squared[:7], rel=1e-6)
    assert found.best["validation_errors"].tolist() == held[:7].tolist()


def test_errors_equal_mass(run_r, shifted):
    data = shifted((21, 13), 7, 1)
    code = """result <- combn(7, 3, function(s)
        sum(MASS::lda(X[, s], y, CV = TRUE, prior = c(.5, .5))$class != y))"""
    best = search_subsets(data, 3).best.sort_values("feature_numbers")
    assert best["loo_errors"].tolist() == run_r(code, X=data.X, y=data.y == "b").tolist()


@pytest.mark.parametrize(("size", "p"), [(2, 600), (3, 90), (3, 270)])
@pytest.mark.parametrize("flaw", ["none", "no signal", "ties", "near copies"])
def test_the_screen_discards_nothing_within_the_budget(shifted, size, p, flaw):
    data = shifted((13, 10), p, 0 if flaw == "no signal" else 2)
    X = {
        "ties": np.maximum(data.X.round(), 0),
        "near copies": data.X[:, np.arange(p) % 12] + data.X * np.geomspace(1e-7, 1e-1, p),
    }.get(flaw, data.X)
    subsets = np.fromiter(combinations(range(p), size), (np.int32, size))
    errors, squared, _ = score_quickly(ScaledFeatures.of(X, data.y == "b"), subsets)
    found = search_subsets(data.replace(X=X), size, max_errors=2, keep=20)
    # Whether a nearly collinear triple is singular hangs on the order of its features.
    slack = 0.01 if flaw == "near copies" and size == 3 else 0
    expected = np.bincount(errors[errors >= 0], minlength=3)[:3]
    assert found.counts.to_numpy() == pytest.approx(expected, rel=slack)
    assert found.n_singular == pytest.approx((errors < 0).sum(), rel=slack)
    best = np.sort((errors + squared)[errors >= 0])[:20]
    assert found.best.eval("loo_errors + squared_error").tolist() == pytest.approx(best, abs=1e-6)


def awkward(rng, n, p):
    """Features of six kinds that strain rounding, and labels that have nothing to do with them."""
    X = rng.standard_normal((n, p))
    is_second = rng.permutation(n) < rng.integers(2, n // 2 + 1)
    kinds = [
        X,
        np.maximum(X.round(), 0),
        rng.standard_cauchy((n, p)),
        X * np.geomspace(1e-3, 1, p) + X[:, :1],
        X + is_second[:, None] * 10.0 ** rng.uniform(-2, 3, p),
        rng.random((n, p)) < 0.1,
    ]
    return np.choose(rng.choice(rng.choice(6, 2), p), kinds), is_second


@pytest.mark.parametrize("seed", range(40))
def test_every_way_of_counting_agrees_with_the_plain_scorer(seed):
    rng = np.random.default_rng(seed)
    n, size = rng.choice([6, 8, 13, 30, 90]), 2 + seed % 2
    p = 45 if size == 3 else rng.choice([30, 270])
    features = ScaledFeatures.of(*awkward(rng, n, p))
    features = features.take(features.strongest_first())
    subsets = np.fromiter(combinations(range(len(features.gaps)), size), (np.int32, size))
    plain, quick = score_subsets(features, subsets), score_quickly(features, subsets)
    assert quick.errors.tolist() == plain.errors.tolist()
    assert np.abs(quick.squared_error - plain.squared_error).max() < 1e-5
    errors = plain.errors[plain.errors >= 0]
    budget = int(np.quantile(errors, 0.05))
    tally = search(features, size, budget)
    found = [tally.counts]
    if size == 2:
        found += [count(features, budget) for count in (count_in_numpy, count_on_few_rows)]
    for counts in found:
        assert counts[: budget + 1].tolist() == np.bincount(errors)[: budget + 1].tolist()
    assert tally.n_singular == len(subsets) - len(errors)


def test_no_validation_set_shows_no_validation_errors(shifted):
    found = search_subsets(shifted())
    assert found.best["validation_errors"].isna().all()
    assert "validation" not in repr(found)


@pytest.mark.parametrize("sizes", [(4, 4), (3, 6), (15, 12)])
def test_the_chance_census_equals_a_search_for_each_permutation(shifted, sizes):
    data = shifted(sizes, 60, 1)
    luck = chance_census(data, n_permutations=30)
    for seed, row in zip(task_seeds(0, 31)[1:], luck.permuted.to_numpy(), strict=True):
        shuffled = data.replace(y=permute_labels(data.y, None, seed))
        counts = search_subsets(shuffled, max_errors=len(data.y)).counts
        fewest = np.flatnonzero(counts)[0]
        assert row.tolist() == [fewest, counts[fewest], counts[0] + counts[1]]


def test_a_small_chance_census_loads_no_numba():
    code = (
        "import sys, msnb; luck = msnb.selection.chance_census(msnb.datasets.noise(30, 100))\n"
        "print('numba' in sys.modules, luck.permuted.to_numpy().tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    data = datasets.noise(30, 100)
    search_subsets(data)  # from now on, this process uses the kernels
    assert printed == f"False {chance_census(data).permuted.to_numpy().tolist()}\n"


def test_constant_and_copied_features_are_counted_as_singular(shifted):
    data = shifted(p=6)
    data.X[:, 4], data.X[:, 5] = 7, 3 * data.X[:, 0]
    found = search_subsets(data, 2, max_errors=40)
    assert (found.n_singular, found.counts.sum(), found.n_subsets) == (6, 9, 15)


@pytest.mark.parametrize(("p", "size"), [(12, 4), (40, 2), (3000, 8)])
def test_random_subsets_are_distinct(shifted, p, size):
    found = search_subsets(shifted(p=p), size, max_errors=40, n_random=450)
    assert found.counts.sum() == found.best["feature_numbers"].nunique() == 450
    assert all(len(set(subset)) == size for subset in found.best["feature_numbers"])


def test_growth_with_a_full_beam_is_exhaustive(shifted):
    data = shifted(p=9, effect=1)
    grown, searched = grow_subsets(data, 3, beam=36), search_subsets(data, 3)
    assert grown.n_subsets == comb(9, 3)
    assert grown.best["features"].tolist() == searched.best["features"].tolist()


def test_validation_rows_never_rank(shifted):
    data = shifted(effect=1).partition(0.6)
    changed = data.replace(X=np.where(data.is_training[:, None], data.X, -data.X))
    first, second = (search_subsets(each).best for each in (data, changed))
    assert first["features"].tolist() == second["features"].tolist()
    assert first["validation_errors"].tolist() != second["validation_errors"].tolist()


def test_replicates_count_as_one_subject(shifted):
    data = shifted(effect=1)
    doubled = Dataset(data.X.repeat(2, axis=0), data.y.repeat(2))
    doubled.samples["subject"] = np.arange(40).repeat(2)
    assert search_subsets(doubled).best.equals(search_subsets(data).best)
    selector = SubsetSelector().fit(doubled.X, doubled.y, doubled.groups)
    assert selector.loo_errors_ == search_subsets(data).best["loo_errors"][0]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("EWS BL", [24140, 53722, 7329]),
        ("EWS NB", [3397, 12316, 267]),
        ("EWS RMS", [150, 3112, 53]),
        ("BL NB", [89744, 127663, 31390]),
        ("BL RMS", [35319, 55653, 19964]),
        ("NB RMS", [2006, 5620, 213]),
    ],
)
def test_srbct_reference_counts(srbct, classes, expected):
    """These and the ovarian counts come from a separate float64 loop."""
    found = search_subsets(srbct.select(classes=classes.split()), max_errors=1)
    assert [*found.counts, found.n_perfect] == expected


def test_single_genes_of_slide_33(srbct):
    """Both part the classes at some threshold, but only 509 does so at LDA's."""
    pair = srbct.select(classes=["BL", "RMS"], feature_numbers=[509, 1932])
    bl, rms = (pair.X[pair.y == label] for label in pair.classes)
    assert bl[:, 0].max() < rms[:, 0].min()
    assert bl[:, 1].min() > rms[:, 1].max()
    assert search_subsets(pair, 1).best["loo_errors"].tolist() == [
        refitted(pair, [0])[0],
        refitted(pair, [1])[0],
    ]


def test_ovarian_reference_counts(ovarian, slide_partition):
    found, on_all = search_subsets(slide_partition, max_errors=1), search_subsets(ovarian)
    assert [*found.counts, found.n_perfect, found.n_subsets] == [259, 3260, 8, 114_814_281]
    assert on_all.counts[0] == 9
    assert min(on_all.best["feature_numbers"][:9]) == (2239, 2314)
    assert search_subsets(ovarian.select(feature_numbers=[2193, 2241, 2349]), 3).n_perfect == 1


def test_the_chance_census_counts_subsets_where_errors_tie(srbct, shifted):
    luck = chance_census(srbct.select(classes=["BL", "NB"]), n_permutations=39)
    assert luck.observed.n_at_fewest == 89_744
    assert luck.permuted["fewest_errors"].median() == 0
    assert luck.p_value == 1 / 40
    assert chance_census(shifted(p=200, effect=0), n_permutations=39).p_value > 0.05


def test_impossible_searches_are_refused(srbct):
    with pytest.raises(InputError, match="needs two classes"):
        search_subsets(srbct)
    with pytest.raises(InputError, match="Give n_random"):
        search_subsets(srbct.select(classes=["EWS", "BL"]), 5)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_a_long_search_gives_its_time_and_can_be_interrupted():
    code = (
        "import msnb, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "msnb.selection.search_subsets(msnb.datasets.noise(60, 20000), 3)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stderr=subprocess.PIPE, text=True
    ) as search:
        try:
            assert any("will take about" in line for line in search.stderr)
            search.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in search.communicate(timeout=60)[1]
        finally:
            search.kill()
