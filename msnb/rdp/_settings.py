"""The one value that describes a view of the plane."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

import numpy as np

from msnb._dataset import Dataset
from msnb._errors import InputError
from msnb.rdp._census import Census, census
from msnb.rdp._mapping import pair_to_separate, project
from msnb.rdp._projection import Projection


@dataclass(frozen=True)
class ViewSettings:
    """Everything that decides a view of a study.

    The explorer's controls, the code that it shows and the parameters of notebooks 05-08 all
    come from this value, and its fields are named as those parameters are.

    Parameters
    ----------
    classes : sequence
        The two to separate. If empty, those of the references, or else the first two.
    feature_numbers : sequence of int, or "all"
        The features to use, counted from 1. Empty means all, too.
    references : sequence
        Sample names, or "<class> centroid". If empty, the best pair.
    metric, alpha, beta, rotation
        As for `project`.
    zoom : bool
        Draw only the samples near the separator.

    Examples
    --------
    >>> from msnb.datasets import load
    >>> settings = ViewSettings(["versicolor", "virginica"], [3, 4], metric="cityblock")
    >>> settings.project(load("iris")).train_errors
    3
    >>> ViewSettings(**settings.parameters()) == settings
    True
    """

    classes: Sequence[Hashable] = ()
    feature_numbers: Sequence[int] | Literal["all"] = ()
    references: Sequence[Hashable] = ()
    metric: str = "euclidean"
    alpha: float = 0.5
    beta: float | None = None
    rotation: float | str = 0.0
    zoom: bool = False

    def __post_init__(self) -> None:
        # A command line gives the word as a list of one.
        if list(np.ravel(self.feature_numbers)) == ["all"]:
            object.__setattr__(self, "feature_numbers", ())
        for name in ("classes", "feature_numbers", "references"):
            object.__setattr__(self, name, _plain_tuple(name, getattr(self, name)))

    @property
    def numbers(self) -> list[int]:
        """`feature_numbers` as a list, which is empty for all."""
        return [int(number) for number in self.feature_numbers]

    def replace(self, **changes: object) -> Self:
        """The same settings, with the fields in `changes` changed."""
        return replace(self, **changes)  # type: ignore[arg-type]

    def select(self, data: Dataset) -> Dataset:
        """The view's features of `data`, for all classes, with gaps filled from training rows."""
        if self.feature_numbers:
            data = data.select(feature_numbers=self.numbers)
        return data.imputed()

    def pair(self, data: Dataset) -> Dataset:
        """The view's features of `data`, for the two classes that it separates."""
        return pair_to_separate(self.select(data), self.references, self.classes or None)

    def census(self, data: Dataset) -> Census:
        """All pairs of references in `data`, ranked under these settings with no rotation."""
        return census(self.pair(data), self.metric, self.alpha, self.beta)

    def project(self, data: Dataset) -> Projection:
        """The view of `data`."""
        return project(
            self.select(data),
            self.references,
            self.metric,
            self.alpha,
            self.beta,
            self.rotation,
            classes=self.classes or None,
        )

    def parameters(self) -> dict[str, object]:
        """The fields as plain JSON values, for papermill."""
        values = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
        }
        # To a notebook, no features means its own usual choice.
        return values | {"feature_numbers": values["feature_numbers"] or "all"}

    def code(self, study: str = "data") -> str:
        """Python that draws the view of the Dataset in the variable called `study`."""
        arguments = [f"    {name}={value!r}," for name, value in self.parameters().items()]
        lines = [
            "import msnb",
            "",
            "shown = msnb.rdp.ViewSettings(",
            *arguments,
            ")",
            f"projection = shown.project({study})",
            "msnb.plots.plane(projection, shown.zoom)",
        ]
        return "\n".join(lines)


def _plain_tuple(name: str, values: Iterable[object] | None) -> tuple[object, ...]:
    """NumPy's scalars become Python's, which read the same in code and in JSON."""
    if values is None:
        return ()
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} is a list, not {values!r}. With papermill, use -y.")
    return tuple(value.item() if isinstance(value, np.generic) else value for value in values)
