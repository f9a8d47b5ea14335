"""The permutation test for a signal, scored in bulk.

The folds ignore the labels, so a hundred labellings take a few matrix products in each fold.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from msnb._results import Result
from msnb.audit._units import (
    Units,
    connected,
    cross_counts,
    draw_labellings,
    least_p_value,
    numbered,
)
from msnb.parallel import blocks, run_tasks

SIGNAL_LEVEL = 0.01  # for the signal itself
CHECK_LEVEL = 0.05  # for its survival, for a pair of classes, and for a rival's link to the class
LEAST_PERMUTATIONS = 999
N_FOLDS = 5

_BATCH = 100
_VALUES_AT_ONCE = 250_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SignalTest(Result):
    """Whether held-out samples are ranked better with the real labels than with permuted ones.

    Attributes
    ----------
    observed : float
        The held-out AUC of the view that stands out most.
    permuted : ndarray
        The same for each permutation that was tried.
    p_value : float
        The share of all these labellings, the real one included, that stood out as much.
    least_p_value : float
        The smallest that this design allows.
    level : float
        The p-value that a signal must reach.
    """

    observed: float
    permuted: np.ndarray
    p_value: float
    least_p_value: float
    level: float

    @property
    def has_signal(self) -> bool:
        """Whether the p-value reaches the level."""
        return self.p_value <= self.level

    @property
    def is_possible(self) -> bool:
        """Whether there are labellings enough for any signal to reach the level."""
        return self.least_p_value <= self.level

    def headline(self) -> str:
        """The test in a sentence."""
        count = len(self.permuted)
        as_good = round(self.p_value * (count + 1)) - 1
        return (
            f"Shuffled labels did as well in {as_good} of {count} tries (p = {self.p_value:.2g})."
        )


@dataclass(frozen=True)
class Tester:
    """Runs the audit's permutation tests, all with one seed."""

    n_permutations: int = LEAST_PERMUTATIONS
    random_state: int | None = 0
    n_jobs: int | None = -1
    simulated: bool = False

    def test(
        self,
        units: Units,
        levels: np.ndarray | None = None,
        level: float = CHECK_LEVEL,
        kin: np.ndarray | None = None,
    ) -> SignalTest:
        """Permute and score within subjects, and within the `levels` of the units if given.

        Units that are `kin` are held out and permuted together, and each still counts.
        """
        strata = units.strata(levels)
        crosses = (cross_counts(strata, units.codes) > 0).sum(axis=1) > 1
        by_stratum = np.argsort(strata, kind="stable")
        kept = by_stratum[crosses[strata[by_stratum]]]
        if not len(kept):
            return self._result(np.full((1, 1), 0.5), 1, level)
        units, strata = units.take(kept), numbered(strata[kept])
        kin = np.arange(len(units)) if kin is None else numbered(kin[kept], strata, units.codes)
        first = np.unique(kin, return_index=True)[1]
        labellings = draw_labellings(
            units.codes[first], strata[first], self.n_permutations, self.random_state
        )[:, kin]
        units = replace(units, subjects=connected(units.subjects, kin))
        scorer = _scorer(units, strata, self.random_state)
        batches = [labellings[part] for part in blocks(len(labellings), _BATCH)]
        shared = scorer, strata
        scored = run_tasks(
            _areas, batches, shared, n_jobs=self.n_jobs, description="Permutations", portable=True
        )
        done = []
        for areas in scored:
            done.append(areas)
            as_good = _as_good(np.vstack(done))
            out_of_reach = as_good.sum() > 2 * level * len(labellings)
            beyond_doubt = level == CHECK_LEVEL and len(as_good) >= 200 and as_good.sum() <= 2
            if out_of_reach or beyond_doubt:
                break
        return self._result(np.vstack(done), least_p_value(labellings), level)

    def _result(self, areas: np.ndarray, least_p_value: float, level: float) -> SignalTest:
        best = areas[np.arange(len(areas)), _standardised(areas).argmax(axis=1)].clip(0, 1)
        return SignalTest(
            simulated=self.simulated,
            observed=float(best[0]),
            permuted=best[1:],
            p_value=float(_as_good(areas).mean()),
            least_p_value=least_p_value,
            level=level,
        )


def _standardised(areas: np.ndarray) -> np.ndarray:
    """Each view (a column) over the labellings."""
    return (areas - areas.mean(axis=0)) / (areas.std(axis=0) + 1e-6)


def _as_good(areas: np.ndarray) -> np.ndarray:
    """Whether each labelling's best view stands out as much as the first's, the real one's."""
    best = _standardised(areas).max(axis=1)
    return best >= best[0] - 1e-5


class _Fold(NamedTuple):
    test: np.ndarray
    members: np.ndarray  # unit x stratum: 1 where a training unit is in it
    hat: np.ndarray  # unit x held-out unit: turns labels into a ridge regression's scores


class _Views(NamedTuple):
    """Five classifiers that are linear in the labels, or a power of that."""

    scores: np.ndarray
    deviations: np.ndarray
    folds: list[_Fold]

    def held_out(self, targets: np.ndarray) -> np.ndarray:
        """By view, row of `targets` and unit."""
        totals = np.zeros((5, *targets.shape), dtype=np.float32)
        for part in blocks(len(targets), max(20, _VALUES_AT_ONCE // self.scores.shape[1])):
            for test, members, hat in self.folds:
                means = targets[part] @ members / np.maximum(members.sum(axis=0), 1)
                trained = targets[part] * members.sum(axis=1) - means @ members.T
                # The higher the power of each feature's contrast, the fewer features have a say.
                contrasts = _relative(trained @ self.scores)
                many = contrasts * contrasts * contrasts
                some = many * many * contrasts
                few = some * some * contrasts
                of_spread = _relative(trained @ self.deviations)
                scores = self.scores[test]
                totals[:, part, test] += [
                    trained @ hat,
                    _projected(scores, many),
                    _projected(scores, some),
                    _projected(scores, few),
                    _projected(self.deviations[test], of_spread * of_spread * of_spread),
                ]
        return totals


class _Answers(NamedTuple):
    """A locked model's scores, which no labelling changes."""

    scores: np.ndarray  # class x unit

    def held_out(self, targets: np.ndarray) -> np.ndarray:
        return np.tile(self.scores, (1, len(targets) // len(self.scores), 1))


def _relative(contrasts: np.ndarray) -> np.ndarray:
    """As shares of each row's largest. Small ones are zeroed: their powers would be slow."""
    sizes = np.abs(contrasts)
    largest = sizes.max(axis=1, keepdims=True) + np.float32(1e-12)
    contrasts *= sizes > 0.06 * largest
    contrasts /= largest
    return contrasts


def _projected(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", weights, weights)) + np.float32(1e-12)
    return weights @ values.T / lengths[:, None]


def _scorer(units: Units, strata: np.ndarray, random_state: int | None) -> _Views | _Answers:
    if units.answer_classes is not None:
        columns = pd.Index(units.answer_classes).get_indexer(pd.unique(units.labels))
        odds = units.scores[:, columns] - units.scores[:, columns].mean(axis=1, keepdims=True)
        return _Answers(odds.T[1:] if len(columns) == 2 else odds.T)
    members = np.eye(strata.max() + 1, dtype=np.float32)[strata]
    scores = _within(members, units.scores)
    products = (scores @ scores.T).astype(float)
    penalty = products.trace() / len(units) + 1e-9
    rng = np.random.default_rng(random_state)
    folds = []
    # Repeats steady a small study's result, and a large one needs none.
    for _ in range(int(np.clip(240 // len(units), 1, 4))):
        fold_of_unit = rng.permutation(units.subjects.max() + 1)[units.subjects] % N_FOLDS
        for fold in np.unique(fold_of_unit):
            trains = fold_of_unit != fold
            own = products[np.ix_(trains, trains)] + penalty * np.eye(trains.sum())
            hat = np.zeros((len(units), (~trains).sum()), dtype=np.float32)
            hat[trains] = np.linalg.solve(own, products[np.ix_(trains, ~trains)])
            folds.append(_Fold(np.flatnonzero(~trains), members * trains[:, None], hat))
    return _Views(scores, _within(members, units.deviations), folds)


def _within(members: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values less their stratum's mean. A feature that the strata swamped regains its spread."""
    offsets = values - members @ (members.T @ values / members.sum(axis=0)[:, None])
    before = values.std(axis=0)
    return offsets * (before / (np.maximum(offsets.std(axis=0), before / 3) + np.float32(1e-12)))


def _areas(labellings: np.ndarray, scorer: _Views | _Answers, strata: np.ndarray) -> np.ndarray:
    """By labelling and view: the mean AUC of each class against the rest, within the strata.

    Strata are weighed as in van Elteren's test. The units come sorted by stratum.
    """
    counts = cross_counts(strata, labellings[0])
    classes = np.arange(1, 2) if counts.shape[1] == 2 else np.arange(counts.shape[1])
    is_class = (labellings[:, None, :] == classes[:, None]).reshape(-1, len(strata))
    scores = scorer.held_out(is_class.astype(np.float32)).astype(float)
    scores /= 3 * np.abs(scores).max(axis=2, keepdims=True) + 1e-30
    sizes = counts.sum(axis=1)
    starts = sizes.cumsum() - sizes
    ranks = np.arange(len(strata)) - starts[strata] + 1
    rank_weights = ranks / (sizes[strata] + 1) - 0.5
    in_order = np.take_along_axis(is_class[None], (scores + strata).argsort(axis=2), axis=2)
    members = np.add.reduceat(is_class, starts, axis=1, dtype=int)
    most = (members * (sizes - members) / (sizes + 1)).sum(axis=1)
    shape = len(scores), len(labellings), len(classes)
    areas = (0.5 + in_order @ rank_weights / most).reshape(shape)
    # Small studies tie at a perfect ranking, which the wider margin then wins.
    margins = np.where(is_class, scores, -scores).mean(axis=2).reshape(shape)
    # A tiny class's AUC is mostly luck, and must not drown the others'.
    weights = np.sqrt(most).reshape(shape[1:])
    return ((areas + 0.002 * margins) * weights).sum(axis=2).T / weights.sum(axis=1, keepdims=True)
