"""Which features differ between the classes, by how much, and how surely."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d
from scipy.stats import false_discovery_control

from msnb._dataset import Dataset
from msnb._errors import check_count, listing
from msnb._results import Result
from msnb.audit._contrasts import Contrasts, compare_columns
from msnb.audit._spectra import SpectraPreparation
from msnb.audit._tables import WIDE, Standardiser, TablePreparation
from msnb.audit._views import AveragedViews
from msnb.metrics import auc
from msnb.splits import subject_means

Preparation = TablePreparation | SpectraPreparation

FDR = 0.05
_LARGEST_LOG = 50
_PEAKS_ON_AXIS = 300  # points closer than this share of the axis are taken for one peak


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Markers(Result):
    """Each feature tested alone, on training subjects, with pairs compared within themselves.

    Attributes
    ----------
    features : DataFrame
        A row for each `feature`, the surest first. `direction`, `fold_change`, `difference`,
        `effect` (in standard deviations) and `auc` compare `class` with the other samples. `fdr`
        is Benjamini and Hochberg's. `weight` is what one standard deviation adds to the log odds
        of `class` in the full method. `stability` is the share of random halves of the subjects
        in which the feature stands out, and a `stable` one exceeds `chance_stability`.
    chance_stability : float
        With shuffled labels, the most stable feature exceeds this one time in twenty.
    value_label : str
        What `values` holds, for a figure's axis.
    """

    features: pd.DataFrame
    chance_stability: float
    value_label: str
    _prepared: Dataset
    _columns: np.ndarray  # of `_prepared`, for each row of `features`
    _is_summit: np.ndarray  # for each row of `features`

    def headline(self) -> str:
        n_found = (self.features["fdr"] <= FDR).sum()
        n_stable = self.features["stable"].sum()
        if not n_found:
            return (
                f"None of the {len(self.features):,} features differs between the classes at a "
                f"false discovery rate of {FDR:.0%}."
            )
        surest = self.best(3).query(f"fdr <= {FDR}")["name"]
        sentence = (
            f"Of {len(self.features):,} features, {n_found:,} can be called different at a false "
            f"discovery rate of {FDR:.0%}, and {n_stable:,} stable: found in over "
            f"{self.chance_stability:.0%} of random halves of the subjects, which shuffled labels "
            f"seldom achieve. The surest: {listing(surest)}."
        )
        if self.features["fold_change"].isna().all():
            sentence += (
                " The values are not plain intensities, so there are no fold changes. If they are "
                "logarithms, the difference is the log fold change."
            )
        return sentence

    def table(self) -> pd.DataFrame:
        return self.features

    def best(self, n: int = 6) -> pd.DataFrame:
        """The surest few. In spectra, one point stands for each peak.

        Parameters
        ----------
        n : int
            How many.

        Returns
        -------
        DataFrame
            Rows of `features`.
        """
        check_count("n", n)
        return self.features[self._is_summit].head(n)

    def values(self, n: int = 6) -> pd.DataFrame:
        """The prepared values of the surest few, for plotting.

        Parameters
        ----------
        n : int
            How many features.

        Returns
        -------
        DataFrame
            `feature`, `name`, `sample`, `class` and `value`, which is NaN if not detected.
        """
        best = self.best(n)
        data = self._prepared
        samples = pd.DataFrame({"sample": data.samples.index, "class": data.y})
        table = best[["feature", "name"]].merge(samples, how="cross")
        return table.assign(value=data.X[:, self._columns[best.index]].T.ravel())


def feature_names(data: Dataset) -> np.ndarray:
    """Each feature's own name if the files give one, else its heading or its place on the axis."""
    if data.features.dtype.kind == "f":
        prefix = "m/z " if data.kind == "mass-spectra" else ""
        names = pd.Series([f"{prefix}{position:.7g}" for position in data.features])
    else:
        names = pd.Series(data.features.astype(str))
    if "name" in data.annotations:
        own = (
            data.annotations["name"].astype("string").fillna("").str.strip().to_numpy(dtype=object)
        )
        # Two probes of one gene must stay apart.
        is_shared = pd.Series(own).duplicated(keep=False)
        names = names.where(own == "", (own + " (" + names + ")").where(is_shared, own))
    return names.to_numpy(dtype=object)


def find_markers(
    prepared: Dataset, preparation: Preparation, views: AveragedViews, random_state: int | None = 0
) -> Markers:
    """Test the `prepared` values. `preparation` and `views` are the fitted method's."""
    train = _recentred(prepared.training(), preparation)
    n_features = train.X.shape[1]
    subjects, detected = _by_subject(train)
    codes = pd.Index(subjects.classes).get_indexer(subjects.y)
    # As in the method, whether a gappy feature was detected is a column of its own.
    columns = np.hstack([subjects.X, detected[:, preparation.sources[n_features:]]])
    Z = Standardiser.learn(columns).apply(columns)
    rng = np.random.default_rng(random_state)
    tests, contrasts = compare_columns(Z, codes, subjects.groups, rng)
    used, p_values = _surest_columns(tests.p_values, preparation.sources)
    stability = tests.stability[used]
    own = _standing_out(Z[:, used], codes)
    is_own = codes[:, None] == own
    difference = contrasts.differences(subjects.X, is_own)
    effect = _effects(contrasts, Z[:, used], is_own)
    area = auc(Z[:, used].T, is_own.T)
    by_detection = used >= n_features
    shift = np.where(by_detection, effect, np.nan_to_num(difference))
    fdr = false_discovery_control(p_values)
    table = pd.DataFrame(
        {
            "feature": train.features,
            "name": feature_names(train),
            "class": np.array(train.classes, dtype=object)[own],
            "direction": _directions(shift, by_detection),
            "fold_change": _fold_changes(subjects.X, is_own, difference, preparation),
            "difference": difference,
            "effect": effect,
            "auc": np.where(shift < 0, 1 - area, area),
            "p_value": p_values,
            "fdr": fdr,
            "weight": _against_the_rest(views.weights[used], own),
            "stability": stability,
            "stable": (stability > tests.chance_stability) & (fdr <= FDR),
        }
    )
    order = np.lexsort([-np.abs(effect), p_values])
    return Markers(
        simulated=train.simulated,
        features=table.iloc[order].reset_index(drop=True),
        chance_stability=tests.chance_stability,
        value_label=_value_label(preparation),
        _prepared=train,
        _columns=order,
        _is_summit=_summits(order, preparation),
    )


def _recentred(data: Dataset, preparation: Preparation) -> Dataset:
    """A normalised table in which the typical feature is the same in every class.

    Markers that move one way pull each sample's level with them. Normalising then pushes all other
    features the opposite way, and a large study would report those as markers too.
    """
    if not isinstance(preparation, TablePreparation):
        return data
    normalised = ~np.isnan(preparation.scale.reference)
    if not normalised.any():
        return data
    means = pd.DataFrame(data.X[:, normalised]).groupby(data.y).mean()
    shifts = (means - means.mean()).median(axis=1).fillna(0)
    return data.replace(X=data.X - np.outer(shifts[data.y], normalised))


def _by_subject(data: Dataset) -> tuple[Dataset, np.ndarray]:
    """The mean of each subject's detected values in each class, and the share that they are."""
    is_detected = ~np.isnan(data.X)
    subjects = data.replace(X=np.where(is_detected, data.X, 0)).by_subject()
    detected = subject_means(is_detected.astype(float), data.y, data.groups)[0]
    return subjects.replace(X=subjects.X / np.where(detected > 0, detected, np.nan)), detected


def _standing_out(Z: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each column the positive class or, of many, the one that lies furthest from the rest."""
    members = np.eye(codes.max() + 1)[codes]
    if members.shape[1] == 2:
        return np.ones(Z.shape[1], dtype=int)
    means = members.T @ Z / members.sum(axis=0)[:, None]
    return np.abs(means - means.mean(axis=0)).argmax(axis=0)


def _surest_columns(p_values: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each feature the surer of its columns, and a p-value that pays for having two."""
    surest_first = np.argsort(p_values, kind="stable")
    used = surest_first[np.unique(sources[surest_first], return_index=True)[1]]
    return used, np.minimum(p_values[used] * np.bincount(sources), 1)


def _directions(shift: np.ndarray, by_detection: np.ndarray) -> np.ndarray:
    up = np.where(by_detection, "detected more", "higher")
    down = np.where(by_detection, "detected less", "lower")
    return np.select([shift > 0, shift < 0], [up, down], "no change")


def _fold_changes(
    values: np.ndarray, is_own: np.ndarray, difference: np.ndarray, preparation: Preparation
) -> np.ndarray:
    """Ratios of geometric means where the method took logarithms, and otherwise of plain means.

    Derivatives, negative values and what may be logarithms already, to an unknown base, have none.
    """
    ratios = np.full(values.shape[1], np.nan)
    if isinstance(preparation, SpectraPreparation):
        is_mass = preparation.alignment is not None
        return np.exp(difference) if is_mass else ratios
    if values.shape[1] < WIDE or (values > _LARGEST_LOG).any():
        others = pd.DataFrame(values).mask(is_own).mean().to_numpy()
        ratios = 1 + difference / np.where((values <= 0).any(axis=0), np.nan, others)
    return np.exp(difference, out=ratios, where=preparation.scale.logged)


def _effects(contrasts: Contrasts, Z: np.ndarray, is_own: np.ndarray) -> np.ndarray:
    """Differences in standard deviations within the classes, kept finite where those are 0."""
    shift = np.nan_to_num(contrasts.differences(Z, is_own))
    spread = (Z - np.where(is_own, shift, 0)).std(axis=0, ddof=min(2, len(Z) - 1))
    return shift / np.maximum(spread, 0.1)


def _against_the_rest(weights: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Each feature's weight for its `own` class, less the mean of those for the others."""
    for_own = weights[np.arange(len(own)), own]
    return for_own - (weights.sum(axis=1) - for_own) / (weights.shape[1] - 1)


def _summits(order: np.ndarray, preparation: Preparation) -> np.ndarray:
    """For each feature in this order, whether no neighbour on a spectral axis comes before it."""
    if isinstance(preparation, TablePreparation):
        return np.ones(len(order), dtype=bool)
    standing = -order.argsort()
    reach = max(2, len(order) // _PEAKS_ON_AXIS)
    return (standing == maximum_filter1d(standing, 2 * reach + 1))[order]


def _value_label(preparation: Preparation) -> str:
    if isinstance(preparation, SpectraPreparation):
        return "Prepared intensity"
    return "Natural log of the value" if preparation.scale.logged.all() else "Prepared value"
