"""How few features will do, and the error to expect of them."""

from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb._fitting import groups_of
from msnb._resampling import out_of_fold
from msnb._results import Result
from msnb.audit._markers import feature_names
from msnb.audit._panel_rule import NestedPanels, PanelRule
from msnb.audit._tables import TableScale
from msnb.audit._views import temperature
from msnb.metrics import mean_auc
from msnb.splits import Subjects, kfold_splits
from msnb.validation import Comparison, HeldOut, SplitScores, run_splits

AUTO = "auto"
LARGEST = 100
_SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30)
_MEASURES = ["auc", "auc_low", "auc_high", "balanced_error", "low", "high"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Panel(Result):
    """Held-out results of a few raw features, which are chosen anew inside every split.

    Attributes
    ----------
    curve : DataFrame
        For each `size`, the `auc` and the `balanced_error` with their 95% intervals.
    all_features : Series
        The same measures for the full method, on the same splits.
    classes : tuple
        In the order of the rule's columns.
    size : int or None
        That of the panel which was asked for. Without one, what follows is None or empty.
    estimate : Series or None
        Its measures, with `sensitivity` and `specificity`. They allow for an automatic size.
    held_out : list of SplitScores
        The log odds behind that estimate.
    features : DataFrame
        Each `feature`, its `name`, the `term` that it enters as, what stands for that term
        `if_missing`, and its weights.
    rule : PanelRule or None
        The panel fitted on all training rows.
    """

    curve: pd.DataFrame
    all_features: pd.Series
    classes: tuple[object, ...]
    size: int | None = None
    estimate: pd.Series | None = None
    held_out: list[SplitScores] = field(default_factory=list)
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    rule: PanelRule | None = None

    def headline(self) -> str:
        whole = self.all_features
        if self.estimate is None:
            row = self.curve.iloc[_smallest_as_good(self.curve["auc"].to_numpy(), whole["auc"])]
            sentence = (
                f"With {_counted(row['size'])} the held-out AUC is {row['auc']:.2f}, against "
                f"{whole['auc']:.2f} with all. Reading a size off this curve flatters it a little; "
                "the error of an automatic panel allows for that."
            )
        else:
            own = self.estimate
            sentence = (
                f"The panel of {_counted(len(self.features))} has a held-out AUC of "
                f"{own['auc']:.2f} (95% interval {own['auc_low']:.2f} to {own['auc_high']:.2f}) "
                f"and a balanced error of {own['balanced_error']:.0%} ({own['low']:.0%} to "
                f"{own['high']:.0%}), with every choice made again inside each split. All "
                f"features give {whole['auc']:.2f} and {whole['balanced_error']:.0%}."
            )
        if self.curve["auc"].max() < _about_as_good(whole["auc"]):
            largest = _counted(self.curve["size"].max())
            sentence += f" No panel of up to {largest} does as well as the full method."
        return sentence

    def table(self) -> pd.DataFrame:
        return self.curve if self.rule is None else self.features

    def equation(self) -> str:
        """The rule, written out so that a spreadsheet can follow it.

        Returns
        -------
        str
            Several lines; empty if no panel was asked for.
        """
        if self.rule is None:
            return ""
        names = self.features["name"]
        terms = [
            f"ln({name})" if logged else f"({name})"
            for name, logged in zip(names, self.rule.logged, strict=True)
        ]
        lines = []
        for code, label in enumerate(self.classes[1:], 1):
            weights = self.rule.weights[:, code] - self.rule.weights[:, 0]
            lines.append(
                f"score({label}) = {self.rule.intercepts[code] - self.rule.intercepts[0]:.6g}"
            )
            for weight, term in zip(weights, terms, strict=True):
                lines.append(f"    {'-' if weight < 0 else '+'} {abs(weight):.6g} * {term}")
        if len(self.classes) == 2:
            lines.append(f"p({self.classes[1]}) = 1 / (1 + exp(-score({self.classes[1]})))")
        else:
            lines.append(f"score({self.classes[0]}) = 0")
            lines.append("p(class) = exp(score(class)) / the sum of exp(score) over the classes")
        lines.append("This takes the classes to be equally common.")
        gap = "missing or zero" if self.rule.zero_is_gap else "missing"
        lines.append(f"Where a value is {gap}, use:")
        for term, fill in zip(terms, self.rule.fill, strict=True):
            lines.append(f"    {term} = {fill:.6g}")
        return "\n".join(lines)


def check_panel(panel: int | str | None, n_features: int) -> None:
    """Refuse a size that no panel of this study can have."""
    if panel is None or panel == AUTO:
        return
    most = min(n_features, LARGEST)
    if isinstance(panel, bool) or not isinstance(panel, Integral) or not 1 <= int(panel) <= most:
        raise InputError(
            f"A panel is 'auto' or a number of features from 1 to {most}, not {panel!r}."
        )


def find_panel(
    data: Dataset,
    estimate: Comparison,
    panel: int | str | None = None,
    *,
    random_state: int | None = 0,
    n_jobs: int | None = -1,
) -> Panel:
    """Try panels of many sizes on the splits of the full method's `estimate`, and fit one."""
    train = data.training()
    check_panel(panel, train.X.shape[1])
    codes = pd.Index(train.classes).get_indexer(train.y)
    asked = [] if panel is None or panel == AUTO else [int(panel)]
    sizes = np.unique(np.minimum([*_SIZES, *asked], train.X.shape[1]))
    shared = train.X, codes, train.groups, sizes, panel == AUTO
    log_odds = run_splits(
        _try_sizes,
        estimate.splits,
        shared,
        random_state=random_state,
        n_jobs=n_jobs,
        description="Panels",
    )
    held_out = HeldOut.from_scores(
        estimate.splits, [_log_shares(each) for each in log_odds], codes, train.groups
    )
    summary = held_out.summary()
    curve = summary[_MEASURES].head(len(sizes))
    curve.insert(0, "size", sizes)
    whole = estimate.best[_MEASURES].astype(float)
    if panel is None:
        return Panel(
            simulated=train.simulated, curve=curve, all_features=whole, classes=train.classes
        )
    if panel == AUTO:
        chosen = _smallest_as_good(curve["auc"].to_numpy(), whole["auc"])
        # The last cell chose its size inside each split. The worse of the two is quoted.
        quoted = int(summary["balanced_error"].iloc[[chosen, -1]].idxmax())
    else:
        chosen = sizes.tolist().index(panel)
        quoted = chosen
    rule = _fit_rule(train.X, codes, int(sizes[chosen]), _temperature(held_out, chosen))
    return Panel(
        simulated=train.simulated,
        curve=curve,
        all_features=whole,
        classes=train.classes,
        size=len(rule.columns),
        estimate=summary.loc[quoted, [*_MEASURES, "sensitivity", "specificity"]].astype(float),
        held_out=held_out.of_cell(quoted),
        features=_features(train, rule),
        rule=rule,
    )


def _try_sizes(
    train: np.ndarray,
    test: np.ndarray,
    seed: int,
    X: np.ndarray,
    codes: np.ndarray,
    groups: np.ndarray | None,
    sizes: np.ndarray,
    choose: bool,
) -> np.ndarray:
    """Held-out log odds by size, row and class; then, if asked, those of the size chosen here."""
    scale = TableScale.learn(X[train], normalise=False)
    values = scale.unnormalised(X[train])
    panels = NestedPanels.learn(values, codes[train], sizes[-1])
    log_odds = panels.log_odds(scale.unnormalised(X[test]), sizes)
    if not choose:
        return log_odds
    chosen = _inner_choice(values, codes[train], groups_of(groups, train), sizes, seed)
    return log_odds[[*range(len(sizes)), chosen]]


def _inner_choice(
    values: np.ndarray, codes: np.ndarray, groups: np.ndarray | None, sizes: np.ndarray, seed: int
) -> int:
    """The position of the smallest size that is about as good as any, by folds of these rows."""
    if Subjects(codes, groups).per_class.min() < 2:
        return 0

    def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        panels = NestedPanels.learn(values[train], codes[train], sizes[-1])
        return _log_shares(panels.log_odds(values[test], sizes)).swapaxes(0, 1)

    scores = out_of_fold(predict, kfold_splits(codes, groups, 4, seed))
    return _smallest_as_good(mean_auc(scores.swapaxes(0, 1), codes))


def _smallest_as_good(areas: np.ndarray, all_features: float = 1) -> int:
    """The first that comes near the AUC of all features or, failing that, of the best panel."""
    return int(np.argmax(areas >= _about_as_good(min(all_features, areas.max()))))


def _about_as_good(area: float) -> float:
    """The least AUC that counts as this one's equal. Near 1, a small loss means many errors."""
    return area - float(np.clip((1 - area) / 5, 0.005, 0.02))


def _log_shares(log_odds: np.ndarray) -> np.ndarray:
    """Logarithms of probabilities, which rank the rows even where probabilities round to 1."""
    return log_odds - np.logaddexp.reduce(log_odds, axis=-1, keepdims=True)


def _temperature(held_out: HeldOut, cell: int) -> float:
    """What calibrates a cell's log odds. Choosing features makes them far too confident."""
    splits = held_out.of_cell(cell)
    scores = np.concatenate([split.scores for split in splits])
    truth = np.concatenate([split.truth for split in splits])
    return temperature(scores, truth, held_out.subjects.per_class)


def _fit_rule(X: np.ndarray, codes: np.ndarray, size: int, factor: float) -> PanelRule:
    scale = TableScale.learn(X, normalise=False)
    return NestedPanels.learn(scale.unnormalised(X), codes, size).rule(scale, size, factor)


def _features(data: Dataset, rule: PanelRule) -> pd.DataFrame:
    table = {
        "feature": data.features[rule.columns],
        "name": feature_names(data)[rule.columns],
        "term": np.where(rule.logged, "ln(x)", "x"),
        "if_missing": rule.fill,
    }
    for code, label in enumerate(data.classes[1:], 1):
        heading = "weight" if len(data.classes) == 2 else f"weight ({label})"
        table[heading] = rule.weights[:, code] - rule.weights[:, 0]
    return pd.DataFrame(table)


def _counted(size: float) -> str:
    return "one feature" if size == 1 else f"{size:.0f} features"
