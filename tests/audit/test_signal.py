from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kruskal

from msnb import Dataset
from msnb.audit import _signal
from msnb.audit._rival_values import recorded_rivals
from msnb.audit._rivals import association, runs
from msnb.audit._units import Units, draw_labellings
from msnb.metrics import auc

TESTER = _signal.Tester(n_jobs=1)


def test_few_labellings_are_each_tried_once_and_stay_in_their_strata():
    codes, strata = np.array([0, 1, 1, 0, 0, 1, 0]), np.array([0, 1, 0, 1, 0, 1, 1])
    found = draw_labellings(codes, strata, 999, 0)
    by_hand = {
        tuple(np.isin(range(7), [first, *others]).astype(int))
        for first in (0, 2, 4)
        for others in combinations((1, 3, 5, 6), 2)
    }
    assert found[0].tolist() == codes.tolist()
    assert sorted(map(tuple, found)) == sorted(by_hand)


def test_bulk_areas_equal_the_auc_within_each_stratum():
    rng = np.random.default_rng(0)
    scores, strata = rng.normal(size=40), np.repeat([0, 1], 20)
    codes = np.tile([0, 1], 20)
    labellings = draw_labellings(codes, strata, 20, 0)
    found = _signal._areas(labellings, _signal._Answers(scores[None]), strata)[:, 0]
    halves = [auc(scores[strata == each], labellings[:, strata == each]) for each in (0, 1)]
    np.testing.assert_allclose(found, np.mean(halves, axis=0), atol=5e-4)


def test_a_held_out_score_does_not_depend_on_its_own_label():
    rng = np.random.default_rng(0)
    units = Units.of(rng.normal(size=(30, 50)), np.tile(["a", "b"], 15), None)
    views = _signal._scorer(units, np.zeros(30, dtype=int), 0)
    targets = np.tile(units.codes.astype(np.float32), (2, 1))
    targets[1, 7] = 1 - targets[1, 7]
    first, second = views.held_out(targets).swapaxes(0, 1)
    np.testing.assert_allclose(first[:, 7], second[:, 7], atol=1e-5)
    assert np.abs(first - second).max() > 0.1


@pytest.mark.parametrize("design", ["plain", "batches", "pairs", "three classes"])
def test_p_values_are_right_where_there_is_no_signal(design):
    p_values = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        y = np.arange(36) % (3 if design == "three classes" else 2)
        Z, groups, batch = rng.normal(size=(36, 20)), None, np.zeros(36)
        if design == "batches":
            batch = 1.0 * (rng.random(36) < 0.25 + 0.5 * y)
            Z += 2 * batch[:, None]
        if design == "pairs":
            groups = np.arange(36) // 2
            Z += 2 * Z[groups]
        units = Units.of(Z, y, groups)
        p_values.append(TESTER.test(units, units.by_unit(pd.Series(batch)).to_numpy()).p_value)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.11
    assert 0.4 < np.mean(p_values) < 0.6


def test_a_numeric_rival_is_linked_as_kruskal_and_wallis_find():
    rng = np.random.default_rng(3)
    y = np.arange(90) % 3
    age = pd.Series(rng.normal(size=90) + 0.2 * y)
    units = Units.of(rng.normal(size=(90, 2)), y, None)
    expected = kruskal(*(age[y == code] for code in range(3))).pvalue
    assert association(units.by_unit(age), units, 0, False) == pytest.approx(expected, abs=0.04)


def test_runs_keep_equal_values_together_and_missing_ones_apart():
    found = runs(pd.Series([*range(12), *[20] * 9, np.nan, np.nan], dtype=float))
    assert np.unique(found, return_counts=True)[1].tolist() == [6, 6, 9, 2]


@pytest.mark.parametrize(
    ("heading", "written", "read"),
    [
        ("Date", ["01/03/2024", "02/03/2024", "05/03/2024"], [0, 1, 4]),
        ("Date", ["03/01/2024", "03/02/2024", "03/05/2024"], [0, 1, 4]),
        ("Date", ["2024-01-02", "2024-02-01", "2024-01-13"], [0, 30, 11]),
        (
            "acquired",
            ["2014-05-06T13:00+02:00", "2014-05-07T01:00+02:00", "2014-05-08T11:00Z"],
            [0, 0.5, 2],
        ),
        ("Drawn", ["08:30", "9:15", "13:00"], [8.5, 9.25, 13]),
        ("Age", ["54 y", "61,5 y", ">89 y", "40 y", "unknown"], [54, 61.5, 89, 40, np.nan]),
        ("Run", ["run_12", "run_3", "run_7"], [12, 3, 7]),
        ("Plate", [1, 2, 3], ["1", "2", "3"]),
        ("Site", ["Kiel", "kiel", None], ["Kiel", "Kiel", "(missing)"]),
    ],
)
def test_columns_as_people_write_them(heading, written, read):
    column = pd.DataFrame({heading: written * 2})
    data = Dataset(np.zeros((len(column), 1)), np.repeat(["a", "b"], len(written)), samples=column)
    (rival,) = recorded_rivals(data)
    np.testing.assert_array_equal(rival.values, read * 2)
