"""From a notebook's parameters to the study that it works on."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from msnb import datasets
from msnb._dataset import Dataset
from msnb._errors import InputError, listing

READING_OPTIONS = (
    "label", "subject", "batch", "metadata", "drop", "covariates", "measurements", "positive",
    "kind", "samples_in", "decimal", "sheet",
)  # fmt: skip

# Over its whole range, the ovarian study is too easy to learn anything from.
_HARD_RANGES = {"ovarian": (2000, None), "ovarian-simulated": (2000, None)}
_USUAL_PAIRS = {
    "iris": ("versicolor", "virginica"),
    "srbct": ("EWS", "BL"),
    "prostate-evms": ("control", "cancer"),
}


def reading_options(parameters: Mapping[str, object]) -> dict[str, object]:
    """The parameters of a notebook that say how to read its study.

    Parameters
    ----------
    parameters : mapping
        The notebook's variables, usually ``globals()``.

    Returns
    -------
    dict
        Those that `msnb.read` takes and that are not empty.

    Examples
    --------
    >>> reading_options({"label": "Group", "batch": "", "n_splits": 50})
    {'label': 'Group'}
    """
    return _not_empty({name: parameters.get(name) for name in READING_OPTIONS})


def open_study(
    dataset: str,
    classes: Sequence[Hashable] = (),
    axis_range: Sequence[float | None] = (),
    hard_range: bool = False,
    stand_in: bool = True,
    **options: object,
) -> Dataset:
    """Load a study from a notebook's parameters, in which an empty value means "as usual".

    Parameters
    ----------
    dataset : str
        A named study or a path.
    classes : sequence
        The classes to keep, in any letter case. Empty keeps all.
    axis_range : (low, high)
        The part of the axis to keep; None leaves an end open. Empty keeps all.
    hard_range : bool
        With no `axis_range`, keep the part of a named study that is hard enough to teach from.
    stand_in : bool
        Use simulated data, which say so, if a named study cannot be downloaded.
    **options
        How to read it, as for `msnb.read`. See `reading_options`.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> open_study("iris", ["Setosa", "Virginica"], label="").classes
    ('setosa', 'virginica')
    """
    data = datasets.load(str(dataset), stand_in, **_not_empty(options))
    if hard_range and not axis_range:
        axis_range = _HARD_RANGES.get(dataset, ())
    return data.select(_as_labels(data, classes) or None, axis_range or None)


def two_classes(data: Dataset, classes: Sequence[Hashable] = ()) -> list[Hashable]:
    """The two classes for a notebook that separates only two.

    Parameters
    ----------
    data : Dataset
        The study.
    classes : sequence
        The two that the user asked for. If empty, the pair that the sources show for a named
        study, or else the two with the most training samples.

    Returns
    -------
    list
        Their labels, as the study spells them.
    """
    pair = _as_labels(data, classes)
    usual = _USUAL_PAIRS.get(data.name, ())
    if not pair and set(usual) <= set(data.classes):
        pair = list(usual)
    chosen = data.select(classes=pair or data.largest_classes(), feature_numbers=[1])
    chosen.require_two_classes("This notebook")
    return list(chosen.classes)


def keep_two_classes(data: Dataset, classes: Sequence[Hashable] = ()) -> Dataset:
    """The study cut down to `two_classes`, with a note of any that were left out.

    Parameters
    ----------
    data, classes
        As for `two_classes`.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> keep_two_classes(open_study("iris")).notes[-1]
    "Left out: 'setosa'. The parameter classes chooses the two."
    """
    pair = data.select(classes=two_classes(data, classes))
    left_out = [label for label in data.classes if label not in pair.classes]
    if not left_out:
        return pair
    note = f"Left out: {listing(left_out)}. The parameter classes chooses the two."
    return pair.replace(notes=[*pair.notes, note])


def _not_empty(options: Mapping[str, object]) -> dict[str, Any]:
    # Not a test of truth: 0 may be the positive class.
    return {name: value for name, value in options.items() if value not in (None, "", [], ())}


def _as_labels(data: Dataset, classes: Sequence[Hashable]) -> list[Hashable]:
    """Parameters arrive as numbers or in another case than the file's."""
    if isinstance(classes, str):
        raise InputError(f"classes is a list, not the text '{classes}'. With papermill, use -y.")
    labels = {str(label).casefold(): label for label in data.classes}
    return [labels.get(str(label).casefold(), label) for label in classes]
