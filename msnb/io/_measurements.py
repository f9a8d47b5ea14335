"""What every reader is given, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from msnb._roles import Role


@dataclass(frozen=True)
class Options:
    """The arguments of `read`, which describes them."""

    label: str | None = None
    subject: str | None = None
    batch: str | None = None
    metadata: Path | None = None
    drop: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    measurements: tuple[str, ...] = ()
    samples_in: str | None = None
    kind: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    labelled: bool = True
    known_features: frozenset[str] = frozenset()  # as `key` spells them

    @property
    def not_measurements(self) -> list[str]:
        """The columns that were given another role."""
        return [name for name in (self.label, self.subject, self.batch, *self.covariates) if name]


@dataclass
class Measurements:
    """What a reader found. `details` holds text, with a row for each sample under its name."""

    X: np.ndarray
    features: np.ndarray
    details: pd.DataFrame
    kind: str
    notes: list[str] = field(default_factory=list)
    axis_label: str | None = None
    paths: list[str] | None = None  # by which a sheet may also name the samples
    defaults: dict[str, list[str]] = field(default_factory=dict)  # by role, from the layout
    peak_lists: bool = False
    sample_folders: list[str] | None = None  # which may be subjects, as the classes will show
    annotations: pd.DataFrame | None = None  # a row for each feature
    roles: dict[str, Role] = field(default_factory=dict)  # those that the reader has settled
