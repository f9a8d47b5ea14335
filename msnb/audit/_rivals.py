"""Does the signal survive when a rival explanation is allowed for?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from msnb import _roles
from msnb._dataset import Dataset
from msnb.audit._findings import NOT_CHECKED, PASSED, SERIOUS
from msnb.audit._rival_values import SUMMARY, Rival, combinations_of, recorded_rivals
from msnb.audit._signal import CHECK_LEVEL, SignalTest, Tester
from msnb.audit._summaries import GAPS
from msnb.audit._units import Units, count_labellings, cross_counts, draw_labellings, numbered
from msnb.audit._views import ridge

TOGETHER = "all of these together"
RUN_LENGTH = 6
_LEAST_LABELLINGS = 200  # with fewer, only a handful of samples would speak for the study


@dataclass(frozen=True, eq=False)
class Allowance:
    """How a rival is allowed for: labels move within `levels`, or between whole levels."""

    units: Units
    levels: np.ndarray | None = None
    of_whole_levels: bool = False

    @property
    def n_labellings(self) -> int:
        return count_labellings(self.units.codes, self.units.strata(self.levels))


@dataclass(frozen=True, eq=False)
class RivalTest:
    """A rival's link to the class and, if there is one, what is left of the signal.

    Attributes
    ----------
    test : SignalTest or None
        None if the rival needs no test, or leaves next to nothing to permute.
    classes : tuple
        The pair of classes that this is about, if it is not about all.
    hinges_on : tuple of str
        For all rivals together, the covariates without which the signal would survive.
    """

    rival: Rival
    association_p: float
    status: str
    allowance: Allowance | None = None
    test: SignalTest | None = None
    classes: tuple = ()
    hinges_on: tuple[str, ...] = ()


def try_rivals(
    rivals: Sequence[Rival], units: Units, tester: Tester, has_signal: bool, pairs: Sequence[tuple]
) -> list[RivalTest]:
    """Try each rival, then those that go with the class together.

    `pairs` are those of the classes that were told apart, if there are more than two classes: a
    rival that accounts for one of them must not hide behind the others.
    """
    results = []
    for rival in rivals:
        result = _try(rival, units, tester, has_signal, CHECK_LEVEL)
        # The method corrects for the other summaries, in which some two tissues always differ.
        by_pair = rival.role != SUMMARY or rival.name == GAPS
        if result.status == PASSED and result.test is not None and by_pair:
            for pair in pairs:
                own = _try(
                    rival, units.of_classes(pair), tester, True, CHECK_LEVEL / len(pairs) / 5
                )
                if own.status == SERIOUS:
                    result = replace(own, classes=pair)
                    break
        results.append(result)
    unlinked = [each.rival for each in results if each.association_p > CHECK_LEVEL]
    for rival in combinations_of(unlinked):
        result = _try(rival, units, tester, has_signal, CHECK_LEVEL / 5)
        if result.status == SERIOUS:
            results.append(result)
    survived = [
        each.rival
        for each in results
        if each.status == PASSED and each.allowance and not each.allowance.of_whole_levels
    ]
    if len(survived) > 1:
        results.append(_try_together(survived, units, tester))
    return results


def _try_together(rivals: list[Rival], units: Units, tester: Tester) -> RivalTest:
    """If the signal fails, find the covariates without which it would not: the closest go first."""
    together = _try(_one_score(rivals, units), units, tester, True, 1)
    if together.test is None:
        return replace(together, status=NOT_CHECKED)
    if together.status == PASSED:
        return together
    covariates = [rival for rival in rivals if rival.droppable]
    closeness = {rival: _fitted([rival], units).var() for rival in covariates}
    covariates.sort(key=lambda rival: -closeness[rival])
    # Those that are about as close as the closest stand or fall with it.
    n_closest = sum(closeness[rival] >= max(closeness.values()) / 2 for rival in covariates)
    for count in range(max(n_closest, 1), len(covariates) + 1):
        rest = [rival for rival in rivals if rival not in covariates[:count]]
        if len(rest) < 2 or _try(_one_score(rest, units), units, tester, True, 1).status == PASSED:
            return replace(
                together, hinges_on=tuple(rival.droppable[0] for rival in covariates[:count])
            )
    return together


def _try(rival: Rival, units: Units, tester: Tester, has_signal: bool, level: float) -> RivalTest:
    values = units.by_unit(rival.values)
    p_value = association(values, units, tester.random_state)
    if p_value > max(level, 0.001):
        return RivalTest(rival, p_value, PASSED)
    if not has_signal:
        return RivalTest(rival, p_value, NOT_CHECKED)
    allowance = _allowance(rival, values, units, tester.random_state)
    enough = allowance.of_whole_levels or allowance.n_labellings >= _LEAST_LABELLINGS
    test = tester.test(allowance.units, allowance.levels) if enough else None
    if test is None or not test.is_possible:
        return RivalTest(rival, p_value, SERIOUS)
    return RivalTest(rival, p_value, PASSED if test.has_signal else SERIOUS, allowance, test)


def association(values: pd.Series, units: Units, seed: int | None, in_blocks: bool = True) -> float:
    """The permutation p-value of a rival's link to the class.

    With `in_blocks`, numbers are also linked if the classes come in blocks along them.
    """
    if values.nunique(dropna=False) < 2:
        return 1.0
    designs = [_design(values)]
    if in_blocks and values.dtype.kind == "f":
        designs.append(_design(pd.Series(runs(values))))
    labellings = draw_labellings(units.codes, units.strata(), 999, seed)
    p_values = []
    for design in designs:
        between_classes = np.zeros(len(labellings))
        for code, size in enumerate(np.bincount(units.codes)):
            between_classes += np.square((labellings == code) @ design).sum(axis=1) / size
        p_values.append((between_classes >= between_classes[0] * (1 - 1e-9)).mean())
    return float(min(p_values))


def _design(values: pd.Series) -> np.ndarray:
    """Columns of length one: the ranks and where they are missing, or else one for each level."""
    if values.dtype.kind == "f":
        ranks = values.rank()
        columns = np.column_stack([(ranks - ranks.mean()).fillna(0), values.isna()])
    else:
        levels = numbered(values.to_numpy())
        columns = np.eye(levels.max() + 1)[levels]
    return columns / (np.linalg.norm(columns, axis=0) + 1e-12)


def runs(values: pd.Series) -> np.ndarray:
    """Runs of about six neighbours. Equal values stay together, and missing ones are a run."""
    distinct, counts = np.unique(values.dropna(), return_counts=True)
    run_of_value = {}
    run = size = 0
    for value, count in zip(distinct, counts, strict=True):
        if size >= RUN_LENGTH or size + count > RUN_LENGTH + 2:
            run += 1
            size = 0
        run_of_value[value] = run
        size += count
    return values.map(run_of_value).fillna(run + 1).to_numpy(dtype=int)


def _allowance(rival: Rival, values: pd.Series, units: Units, seed: int | None) -> Allowance:
    """Of the ways to allow for a rival, the one that leaves most to permute."""
    if units.is_paired.mean() > 0.5 and units.codes.max() == 1:
        return _within_pairs(values, units)
    levels = numbered(values.to_numpy())
    within = Allowance(units, runs(values) if rival.is_numeric else levels)
    if rival.is_numeric and rival.role != _roles.TECHNICAL:
        return within
    is_pure = (cross_counts(levels, units.codes) > 0).sum(axis=1) == 1
    if (rival.is_numeric and np.bincount(levels).mean() < 2) or is_pure[levels].mean() < 0.5:
        return within
    whole = Allowance(units.joined(levels), of_whole_levels=True)
    if rival.is_numeric:  # days that each hold one class may also drift from one to the next
        days = whole.units.by_unit(rival.values)
        if association(days, whole.units, seed, in_blocks=False) <= CHECK_LEVEL:
            return replace(whole, levels=runs(days), of_whole_levels=False)
    return max(within, whole, key=lambda allowance: allowance.n_labellings)


def _within_pairs(values: pd.Series, units: Units) -> Allowance:
    """Each pair's difference, taken in the rival's direction, is labelled by the class ahead.

    Among pairs in which the rival differs alike, only the classes can tell those labels apart.
    """
    keys = values.to_numpy() if values.dtype.kind == "f" else numbered(values.to_numpy())
    paired = np.flatnonzero(units.is_paired)
    behind, ahead = paired[np.lexsort([keys[paired], units.subjects[paired]])].reshape(-1, 2).T
    differences = units.scores[ahead] - units.scores[behind]
    oriented = replace(
        units.take(ahead),
        scores=differences,
        deviations=units.deviations[ahead] - units.deviations[behind],
        of_row=np.full(len(units.of_row), -1),
    )
    if values.dtype.kind == "f":
        return Allowance(oriented, runs(pd.Series(keys[ahead] - keys[behind])))
    is_alike = keys[ahead] == keys[behind]
    return Allowance(oriented, np.where(is_alike, -1, numbered(keys[ahead], keys[behind])))


def _fitted(rivals: Sequence[Rival], units: Units) -> np.ndarray:
    """What the rivals predict for each unit and class."""
    design = np.hstack([_design(units.by_unit(rival.values)) for rival in rivals])
    return (design - design.mean(axis=0)) @ ridge(design, units.codes, penalty=1)[0]


def _one_score(rivals: Sequence[Rival], units: Units) -> Rival:
    """The mix of the rivals that best predicts the class."""
    fitted = _fitted(rivals, units)
    score = fitted @ np.linalg.svd(fitted, full_matrices=False)[2][0]
    score *= np.sign(score[0]) or 1
    by_row = np.append(score.round(9), np.nan)[units.of_row]
    return Rival(TOGETHER, "all", pd.Series(by_row, rivals[0].values.index))


def rival_table(results: Sequence[RivalTest], auc_before: float) -> pd.DataFrame:
    """A row for each rival. `error_after` is left for whoever has held-out answers."""
    rows = [
        {
            "rival": each.rival.name,
            "role": each.rival.role,
            "association_p": each.association_p,
            "auc_before": auc_before,
            "auc_after": each.test.observed if each.test else np.nan,
            "error_after": np.nan,
            "p_value": each.test.p_value if each.test else np.nan,
            "status": each.status,
        }
        for each in results
    ]
    columns = ["rival", "role", "association_p", "auc_before", "auc_after", "error_after"]
    return pd.DataFrame(rows, columns=[*columns, "p_value", "status"])


def rivals_of_scores(
    cohort: Dataset, scores: np.ndarray, random_state: int | None = 0, also: Sequence[Rival] = ()
) -> pd.DataFrame:
    """The table of a cohort's own rivals, for a locked model's log odds in `cohort.classes` order.

    The rivals are the cohort's columns, and those in `also`.
    """
    units = replace(Units.of(scores, cohort.y, cohort.groups), answer_classes=cohort.classes)
    tester = Tester(random_state=random_state, n_jobs=1)
    signal = tester.test(units)
    results = try_rivals([*recorded_rivals(cohort), *also], units, tester, signal.has_signal, ())
    return rival_table(results, signal.observed)
