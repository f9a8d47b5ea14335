import subprocess
import sys

import numpy as np
import pytest

import msnb
from msnb import rdp
from msnb.rdp._separators import best_cuts


@pytest.mark.parametrize("seed", range(12))
def test_best_cuts_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        rng.normal(shift, 3, (60, rng.integers(1, 40))).round(seed % 3) for shift in (0, seed / 3)
    )
    errors, cuts, _ = best_cuts(first, second)
    for a, b, fewest, cut in zip(first, second, errors, cuts, strict=True):
        wrong = [(a > level).sum() + (b <= level).sum() for level in [cut, -np.inf, *a, *b]]
        assert fewest == wrong[0] == min(wrong)
        assert best_cuts(a[None], b[None])[:2] == (fewest, cut)


def test_a_view_from_given_references_loads_no_numba():
    view = "msnb.rdp.project(msnb.datasets.noise(), ['S1', 'S2'])"
    code = f"import sys, msnb; {view}; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("metric", rdp.METRICS)
@pytest.mark.parametrize("beta", [None, 0.4])
def test_census_equals_projecting_each_pair(shifted, metric, beta):
    p = 100 if metric == "euclidean" else 3
    data = shifted((9, 8), p, 1).partition({"a": 5, "b": 4})
    pairs = rdp.census(data, metric, 0.3, beta).pairs
    assert len(pairs) == 6 * 5
    assert pairs["train_errors"].is_monotonic_increasing
    for pair in pairs.itertuples():
        view = rdp.project(data, [pair.first, pair.second], metric, 0.3, beta)
        assert (view.train_errors, view.validation_errors) == pair[3:5]
        assert (view.margin(), view.margin("validation")) == pytest.approx(pair[5:7])


def test_slide_53(real_study):
    found = rdp.census(real_study("cns"))
    assert (found.n_error_free, len(found.pairs)) == (233, 2623)


def test_ovarian_reference_counts(slide_partition):
    """From a separate float64 loop."""
    few = slide_partition.select(feature_numbers=[2193, 2241, 2349])
    assert [rdp.census(few, metric, 0.7).n_error_free for metric in rdp.METRICS] == [48, 7, 4, 3760]


def test_slides_73_and_74():
    iris = msnb.datasets.load("iris").select(classes=["versicolor", "virginica"])
    grid = rdp.search_alpha_beta(iris, [0.07, 0.5], [0.5, 0.53]).set_index(["alpha", "beta"])
    for setting, expected in {(0.5, 0.5): 2, (0.07, 0.53): 1}.items():
        assert grid["train_errors"][setting] == expected
        assert rdp.project(iris, None, "anderson-bahadur", *setting).train_errors == expected
