"""Rows that may come from one subject, though nobody said so."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from msnb import _roles
from msnb._dataset import Dataset
from msnb.audit._evidence import Evidence
from msnb.audit._findings import CAUTION, NOT_CHECKED, PASSED, SERIOUS, Finding
from msnb.audit._signal import SIGNAL_LEVEL
from msnb.audit._tables import WIDE
from msnb.audit._units import Units, connected, cross_counts, numbered

_STEM_PATTERNS = (
    r"^(.+)[-_. #/][^-_. #/]{1,6}$",  # P12_a
    r"^(.*\d)[A-Za-z]+\d{0,2}$",  # P12a, p12t2
    r"^[^-_. #/]+[-_. #/](.+)$",  # pre_12
    r"^\D+[-_. #/](\d+)$",  # saliva_pre_12
)
_CLEAR_GAP = 1.2  # the ratio of one join's distance to the last one's
_CLEARLY_ALIKE = 5  # standard errors
_LUMPY = 2  # standard errors of skewness
_TWIG = 3  # units; larger branches are often a real signal's doing
_LEAST_FEATURES = 10  # with fewer, rows are neighbours by chance


class Kin(NamedTuple):
    """A group for each row, what suggests them, and the `--subject` that would declare them."""

    groups: np.ndarray
    source: str
    option: str = ""


def are_declared(data: Dataset) -> bool:
    """A column that differs in nearly every row declares nothing."""
    return data.groups is not None and bool(np.median(np.bincount(data.groups)) > 1)


def clear_kin(data: Dataset, scores: np.ndarray) -> Kin | None:
    """Replicates or pairs that the values put beyond doubt. The audit takes them for subjects."""
    if are_declared(data) or scores.shape[1] < _LEAST_FEATURES:
        return None
    units = Units.of(scores, data.y, None)
    rows = np.flatnonzero(units.of_row >= 0)
    likeness = _likeness_within_classes(units)
    for kin in _named_kin(data):
        groups = np.empty(len(units), dtype=int)
        groups[units.of_row[rows]] = kin.groups[rows]
        if _are_alike(groups, likeness):
            return kin
    groups = _inside_a_gap(_tree(_distances(units)), units.codes)
    if (np.bincount(groups)[groups] > 1).mean() < 1 / 3:
        return None
    alone = len(units) + np.arange(len(data.y))
    groups = np.where(units.of_row >= 0, units.by_row(groups), alone)
    return Kin(numbered(groups), "are far more alike than the rest")


def _named_kin(data: Dataset) -> Iterator[Kin]:
    """Small groups in the sample names, or in a column that has no other role."""
    sources = dict.fromkeys(_STEM_PATTERNS, "share the stem of their names")
    for heading in data.roles.index[data.roles["role"] == _roles.COVARIATE]:
        if heading in data.samples:
            sources[heading] = f"share their '{heading}'"
    for option, source in sources.items():
        values = _marks(data, option)
        groups = numbered(values.to_numpy())
        counts = cross_counts(groups, numbered(data.y))
        are_small = (counts <= counts.sum(axis=0) / 3).all() and np.median(counts.sum(axis=1)) >= 2
        crosses = (counts > 0).sum(axis=1) > 1
        are_pairs = (
            crosses.mean() > 0.75 and len(counts) >= 8 and np.ptp(counts[crosses].sum(axis=1)) <= 2
        )
        if values.notna().all() and are_small and (are_pairs or not crosses.any()):
            yield Kin(groups, source, option)


def share_a_mark(data: Dataset, kin: Kin) -> np.ndarray:
    """Whether each row has the stem, or the value in a column, that marks some training kin."""
    if not kin.option:
        return np.zeros(len(data.y), dtype=bool)
    marks = _marks(data, kin.option)
    return marks.isin(marks[data.is_training]).to_numpy()


def _marks(data: Dataset, option: str) -> pd.Series:
    if option in _STEM_PATTERNS:
        return pd.Series(data.samples.index.astype(str)).str.extract(option, expand=False)
    return data.covariates[option]


def _likeness_within_classes(units: Units) -> np.ndarray:
    """The correlations between units, once their classes' means are taken off.

    The strongest patterns are toned down: strangers may share those, and only kin share all.
    """
    class_means = pd.DataFrame(units.scores).groupby(units.codes).transform("mean").to_numpy()
    offsets = (units.scores - class_means).astype(float)
    strengths, patterns = np.linalg.eigh(offsets @ offsets.T)
    toned = patterns * np.where(strengths > 1e-6 * strengths[-1], strengths, 0) ** 0.2
    toned /= np.linalg.norm(toned, axis=1, keepdims=True) + 1e-12
    return toned @ toned.T


def _are_small(groups: np.ndarray, codes: np.ndarray) -> bool:
    """A group that holds over a third of its class is more likely a subtype than a subject."""
    counts = cross_counts(groups, codes)
    return bool((counts <= np.maximum(counts.sum(axis=0) / 3, 1)).all())


def _are_alike(groups: np.ndarray, likeness: np.ndarray) -> bool:
    upper = np.triu_indices(len(groups), 1)
    together = likeness[upper][(groups[:, None] == groups)[upper]]
    if not len(together):
        return False
    standard_error = likeness[upper].std() / np.sqrt(len(together))
    return bool(together.mean() > max(_CLEARLY_ALIKE * standard_error, 0.1))


def _distances(units: Units) -> np.ndarray:
    scores = units.scores.astype(float)
    products = scores @ scores.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return np.sqrt(np.maximum(squares, 0))


def _tree(distances: np.ndarray) -> np.ndarray:
    return linkage(squareform(distances, checks=False), "average")


def _inside_a_gap(tree: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The groups below the highest clear gap in the tree at which they are still small."""
    heights = tree[:, 2]
    for join in np.flatnonzero(heights[1:] > _CLEAR_GAP * heights[:-1])[::-1]:
        groups = numbered(fcluster(tree, heights[join], "distance"), codes)
        if _are_small(groups, codes):
            return groups
    return np.arange(len(codes))


def possible_kin(units: Units, hinted: list[np.ndarray]) -> np.ndarray:
    """Generous groups, each of one class and at most a third of it.

    They join the `hinted` groups, the closest neighbours and, if there is a sign of any, families.
    """
    codes = units.codes
    groupings = [*hinted]
    if units.scores.shape[1] >= _LEAST_FEATURES:
        likeness = _likeness_within_classes(units)
        if _lumpiness(likeness, codes) > _LUMPY:
            groupings.append(_families(likeness, codes))
    if units.scores.shape[1] >= WIDE:
        groupings.append(_pure_twigs(_tree((1 - likeness).clip(0)), codes, _TWIG))
        groupings.append(_pure_twigs(_tree(_distances(units)), codes, _TWIG))
    else:
        groupings.append(_pure_twigs(_tree(_distances(units)), codes, 2))
    groups = np.arange(len(units))
    for grouping in groupings:
        merged = connected(groups, numbered(grouping, codes))
        fits = np.bincount(merged)[merged] <= np.bincount(codes)[codes] / 3
        groups = numbered(np.where(fits, merged, len(units) + groups))
    return groups


def _lumpiness(likeness: np.ndarray, codes: np.ndarray) -> float:
    """How much longer the tail of high correlations is within classes than between them.

    Sites and subtypes make lumps that span the classes. A subject's rows lie in one.
    """
    first, second = np.triu_indices(len(codes), 1)
    skews, counts = [], []
    for pairs in (codes[first] == codes[second], codes[first] != codes[second]):
        own = likeness[first[pairs], second[pairs]]
        skews.append(((own - own.mean()) ** 3).mean() / likeness[first, second].std() ** 3)
        counts.append(len(own))
    return float((skews[0] - 2 * max(skews[1], 0)) * np.sqrt(counts[0] / 6))


def _families(likeness: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The cut of each class's tree at which the groups stand out most."""
    same_class = codes[:, None] == codes
    first, second = np.nonzero(np.triu(same_class, 1))
    standing = likeness[first, second] - likeness[first, second].mean()
    tree = _tree(np.where(same_class, 1 - likeness, 9).clip(0))
    best, best_fit = np.arange(len(codes)), 0.0
    for height in tree[:: 1 + len(tree) // 100, 2]:
        groups = numbered(fcluster(tree, height, "distance"))
        if not _are_small(groups, codes):
            break
        together = standing[groups[first] == groups[second]]
        fit = together.sum() / np.sqrt(len(together) * (1 - len(together) / len(standing)))
        if fit > best_fit:
            best, best_fit = groups, fit
    return best


def _pure_twigs(tree: np.ndarray, codes: np.ndarray, most: int) -> np.ndarray:
    """The tree's branches that hold one class, and at `most` so many units."""
    groups = np.arange(len(codes))
    leaves = [[row] for row in range(len(codes))]
    for left, right in tree[:, :2].astype(int):
        branch = leaves[left] + leaves[right]
        leaves.append(branch)
        if len(branch) <= most and len(set(codes[branch])) == 1:
            groups[branch] = branch[0]
    return groups


def check_hidden_replicates(evidence: Evidence, found: Kin | None) -> Iterator[Finding]:
    """`found` are the kin that were taken for subjects."""
    check = "hidden-replicates"
    if found is not None:
        yield _about_clear_kin(evidence, found)
    elif are_declared(evidence.raw):
        yield Finding(check, PASSED, "Subjects were declared, and no split parts them.")
    elif not evidence.signal.has_signal:
        yield Finding(check, NOT_CHECKED, "There is no signal that replicates could explain.")
    else:
        yield _about_possible_kin(evidence)


def _about_clear_kin(evidence: Evidence, kin: Kin) -> Finding:
    data = evidence.raw
    message = (
        f"The {len(data.y)} samples fall into {kin.groups.max() + 1} groups that {kin.source}, as "
        "measurements of one subject do. Every figure here counts each group as one subject."
    )
    options = ("--subject", kin.option) if kin.option else ()
    if not evidence.signal.has_signal:
        singly = Units.of(evidence.scores, data.y, evidence.declared_groups)
        if evidence.tester.test(singly, level=SIGNAL_LEVEL).has_signal:
            message += (
                " Counted singly they seem to show a signal, but that may be only the classifier "
                "recognising subjects. More subjects would settle it."
            )
            return Finding("hidden-replicates", SERIOUS, message, options)
    return Finding("hidden-replicates", CAUTION, message, options)


def _about_possible_kin(evidence: Evidence) -> Finding:
    units = evidence.units
    named = list(_named_kin(evidence.raw))
    hinted = [units.by_unit(pd.Series(kin.groups.astype(float))).to_numpy() for kin in named]
    groups = possible_kin(units, hinted)
    test = evidence.tester.test(units, kin=groups)
    if not test.is_possible:
        message = "There are too few samples to hold out those that look alike together."
        return Finding("hidden-replicates", NOT_CHECKED, message)
    how = "When samples that look alike are held out together, as one subject's would be,"
    if test.has_signal:
        message = f"{how} the signal remains (p = {test.p_value:.2g})."
        return Finding("hidden-replicates", PASSED, message)
    message = (
        f"{how} the signal cannot be shown (p = {test.p_value:.2g}). It may rest on repeated "
        "measurements of the same subjects, or on relatives. If so, add a column headed Subject; "
        "if not, more subjects would settle it."
    )
    options = ("--subject", named[0].option) if named else ()
    return Finding("hidden-replicates", SERIOUS, message, options)
