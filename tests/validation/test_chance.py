from fractions import Fraction
from math import comb, log10

import numpy as np
import pytest

import msnb
from msnb.validation import chance_p_value, permutation_test


@pytest.mark.parametrize(
    ("sizes", "balanced", "counting"),
    [((93, 77), 1.568188527e-11, 1.317971152e-11), ((100, 10), 8.066412454e-4, 4.154958423e-8)],
)
def test_reference_values(sizes, balanced, counting):
    """From R 4.2's dbinom and pbinom."""
    assert chance_p_value(0.25, sizes) == pytest.approx(balanced, rel=1e-9, abs=0)
    assert chance_p_value(0.25, sizes, False) == pytest.approx(counting, rel=1e-9, abs=0)


@pytest.mark.parametrize("seed", range(20))
def test_ties_are_counted_as_whole_numbers_count_them(seed):
    rng = np.random.default_rng(seed)
    m, n = rng.integers(1, 40, 2).tolist()
    twice = Fraction(int(rng.integers(m + 1)), m) + Fraction(int(rng.integers(n + 1)), n)
    ways = sum(
        comb(m, i) * comb(n, j)
        for i in range(m + 1)
        for j in range(n + 1)
        if Fraction(i, m) + Fraction(j, n) <= twice
    )
    assert chance_p_value(float(twice / 2), (m, n)) == pytest.approx(ways / 2 ** (m + n), 1e-10, 0)


def test_tiny_tails_do_not_underflow():
    assert chance_p_value(0, (2000, 2000)) > 0
    assert chance_p_value(0, (2000, 2000), log10=True) == pytest.approx(-4000 * log10(2))


def test_a_percentage_is_refused():
    with pytest.raises(msnb.InputError, match="between 0 and 1"):
        chance_p_value(25, (10, 10))


def test_permutations_find_a_signal_through_replicates(shifted):
    data = shifted(p=100)
    data = msnb.Dataset(data.X.repeat(2, axis=0), data.y.repeat(2))
    data.samples["subject"] = np.arange(40).repeat(2)
    test = permutation_test(data, n_features=5, n_permutations=39)
    assert test.p_value == 1 / 40
    assert test.permuted.mean() == pytest.approx(0.5, abs=0.04)
