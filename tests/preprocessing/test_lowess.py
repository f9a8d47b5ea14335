import numpy as np
import pytest

from msnb import InputError
from msnb.preprocessing import RemoveBaseline, estimate_baseline, lowess_baseline


def test_reference_values(ovarian):
    """R 4.2's lowess on the log of this spectrum, with f = 1000 / length(y)."""
    y = np.log(ovarian.select(samples=["Control daf-0181"]).X[0])
    expected = [1.46124384787, 2.13367929419, 2.17744355597, 2.44261935273, 1.39907211607]
    found = lowess_baseline(ovarian.axis, y)[[0, 1000, 5000, 10_000, 15_153]]
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("axis", "window"),
    [
        (np.linspace(0, 140, 3000) ** 2, 100),  # falls back to a constant at the dense end
        (np.linspace(5, 9, 501), 77),
        (np.arange(400.0) // 3, 50),
        (np.arange(40.0), 1000),
        (np.geomspace(1, 1e4, 800), 21),
    ],
)
@pytest.mark.parametrize("share", [0.01, 0])
def test_equals_r(run_r, axis, window, share):
    rng = np.random.default_rng(window)
    Y = np.sin(axis / axis.max() * 9) + rng.standard_t(2, (3, len(axis)))
    call = f"lowess(x, y, f = {window} / length(y), delta = {share} * diff(range(x)))"
    expected = run_r(f"result <- t(apply(Y, 1, function(y) {call}$y))", x=axis, Y=Y)
    found = lowess_baseline(axis, Y, window, delta=share * np.ptp(axis))
    assert np.abs(found - expected).max() < 1e-9


@pytest.mark.parametrize("window", [20, 100, 400])
def test_a_narrow_window_follows_what_a_wide_one_steps_over(window):
    points = np.arange(40_000.0)
    axis = (30 + points / 500) ** 2
    wave = np.sin(2 * np.pi * points / (10 * window))
    y = wave + 0.05 * np.random.default_rng(0).standard_normal(len(axis))
    assert np.abs(lowess_baseline(axis, y, window) - wave).mean() < 0.03
    assert np.abs(lowess_baseline(axis, y, 20 * window) - wave).mean() > 0.3


def test_a_descending_axis_gives_the_same_baseline():
    axis, y = np.arange(300.0) ** 1.5, np.random.default_rng(0).random(300)
    assert lowess_baseline(axis[::-1], y[::-1], 40)[::-1] == pytest.approx(
        lowess_baseline(axis, y, 40)
    )


@pytest.mark.parametrize("method", ["lowess", "snip", "asls"])
def test_each_method_removes_a_slope_and_keeps_a_peak(method):
    axis = np.arange(2000.0)
    slope, peak = 5 - axis / 1000, 3 * np.exp(-(((axis - 900) / 4) ** 2))
    y = slope + peak + 0.01 * np.random.default_rng(0).standard_normal(2000)
    assert estimate_baseline(axis, y, method, 300) == pytest.approx(slope, abs=0.15)
    assert RemoveBaseline(axis, method, 300).fit_transform(y[None])[0] == pytest.approx(
        peak, abs=0.15
    )


def test_an_axis_of_another_length_is_refused():
    with pytest.raises(InputError, match="axis has 3 points and the spectra have 4"):
        lowess_baseline([1, 2, 3], np.ones((2, 4)))
