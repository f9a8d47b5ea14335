import numpy as np
import pytest

import msnb
from msnb.selection import RegionSelector
from msnb.selection._loo import ScaledFeatures, score_subsets
from msnb.selection._region_fitness import Fitness


@pytest.mark.parametrize("statistic", ["mean", "variance"])
@pytest.mark.parametrize(("p", "count"), [(300, 4), (7, 5), (11, 11)])
def test_regions_are_apart_and_never_too_many(shifted, statistic, p, count):
    data, axis = shifted(p=p), 100 + 0.5 * np.arange(p)
    fitted = RegionSelector(count, statistic, axis, n_generations=8, random_state=p)
    values = fitted.fit_transform(data.X, data.y)
    edges, (start, stop) = np.ravel(fitted.regions_), fitted.regions_[0]
    assert 0 < len(fitted.regions_) <= count
    assert (np.diff([0, *edges, p]) >= 0).all()
    assert (edges[1::2] > edges[::2]).all()
    summary = np.mean if statistic == "mean" else np.var
    assert values[:, 0] == pytest.approx(summary(data.X[:, start:stop], axis=1))
    assert fitted.table().iloc[0].tolist() == [axis[start], axis[stop - 1], stop - start]
    assert fitted.history_["best"].is_monotonic_decreasing


@pytest.mark.parametrize("summary", [np.mean, np.var])
def test_fitness_is_the_leave_one_out_squared_error(shifted, summary):
    data, regions = shifted(p=50), np.array([[0, 4], [10, 30], [48, 50]])
    values = np.column_stack([summary(data.X[:, a:b], axis=1) for a, b in regions])
    expected = score_subsets(
        ScaledFeatures.of(values, data.y == "b"), np.array([[0, 1, 2]])
    ).squared_error
    fitness = Fitness(data.X, (data.y == "b") * 1, summary is np.var, charge=0)
    assert fitness(regions[None]) == pytest.approx(expected)


def test_regions_find_most_true_markers():
    found = []
    for seed in range(20):
        truth = msnb.datasets.simulate_spectra(random_state=seed)
        steps = msnb.preprocessing.wu_pipeline(truth.data.axis, peaks=False)
        data = msnb.preprocessing.apply(steps, truth.data)
        regions = RegionSelector(5, axis=data.axis, random_state=seed).fit(data.X, data.y).table()
        for position, width, _ in truth.markers.to_numpy():
            near = (regions["from"] <= position + 2 * width) & (
                regions["to"] >= position - 2 * width
            )
            found.append(near.any())
    assert np.mean(found) >= 0.8
