import numpy as np
import pytest
from scipy.optimize import curve_fit

import msnb
from msnb.validation import learning_curve
from msnb.validation._power_law import fit_power_law


@pytest.mark.parametrize("truth", [(2, 0.8, 0.1), (0.9, 0.4, 0), (5, 1.5, 0.3)])
def test_the_fit_equals_scipy(truth):
    def law(n, a, alpha, b):
        return a * n**-alpha + b

    sizes, sd = np.geomspace(8, 200, 8), np.linspace(0.004, 0.001, 8)
    errors = law(sizes, *truth) + np.random.default_rng(0).normal(0, sd)
    expected = curve_fit(law, sizes, errors, truth, sd, bounds=(0, [np.inf, np.inf, 0.5]))[0]
    found = fit_power_law(sizes, errors[None], sd**-2, 0.5)[0]
    assert found == pytest.approx(expected, rel=0.02, abs=0.003)


def test_the_quoted_size_reaches_the_target(shifted):
    curve = learning_curve(shifted((80, 80), 300, 1.5), n_features=3, n_splits=30)
    needed = curve.samples_needed(0.16).iloc[0]
    assert needed.low <= needed.n_train <= needed.high
    large = shifted((400, 400), 300, 1.5, seed=1)
    measured = msnb.validation.compare_classifiers(
        large, "svm", 3, test_size=1 - needed.n_train / 800
    )
    assert measured.best.balanced_error == pytest.approx(0.16, abs=0.05)
    assert "floor" in curve.sentence(curve.parameters["b"][0] / 2)


def test_no_size_is_quoted_from_noise():
    curve = learning_curve(msnb.datasets.noise(60, 300), n_features=10, n_splits=20)
    assert curve.samples_needed(0.2)["n_train"].isna().all()
    assert "does not beat chance" in curve.sentence(0.2)


def test_a_rising_curve_is_flagged_and_not_fitted(shifted):
    data = shifted((75, 75), 50, 3)
    curve = learning_curve(data, "lda", 50, [15, 25, 52, 90, 120], n_splits=20)
    assert "rises" in curve.parameters["flag"][0]
    assert curve.parameters["a"].isna().all()


def test_every_sentence_speaks_of_one_curve(shifted):
    curve = learning_curve(shifted((60, 60), 100, 1.5), "lda", [1, 3], n_splits=20)
    floors = curve.parameters.set_index("n_features")["b"]
    assert curve.best_count == 3
    assert floors[1] > floors[3] > 0
    assert curve.sentence(floors[3] / 2).endswith(f"floor of {floors[3]:.1%}.")
    assert curve.sentence(0.15).startswith("With 3 features, lda needs about")


def test_a_class_that_is_too_small_is_named(shifted):
    with pytest.raises(msnb.InputError, match="Class 'b' has 4 subject"):
        learning_curve(shifted((9, 4)))
