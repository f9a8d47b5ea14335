"""A model's file: a NumPy archive of plain arrays, with a JSON header and no pickle."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from msnb._errors import InputError
from msnb._roles import controls_first
from msnb.audit._fingerprints import Fingerprints, RestOfStudy
from msnb.audit._matching import Inputs
from msnb.audit._model_rules import (
    CONTRAST_FEATURES,
    FewFeaturesRule,
    Format1Rule,
    MethodRule,
    typical_evidence,
)
from msnb.audit._panel_rule import PanelRule
from msnb.audit._scorecard import Scorecard
from msnb.audit._spectra import Alignment, Cleaning, SpectraPreparation
from msnb.audit._tables import Standardiser, TablePreparation, TableScale
from msnb.audit._territory import Territory
from msnb.audit._views import AveragedViews
from msnb.io import File, open_zip
from msnb.metrics import Estimate

FORMAT, VERSION = "msnb-model", 2

# All that a file can ask to have built. These names, and those of their fields, are the format.
_PARTS: dict[str, Callable[..., object]] = {
    part.__name__: part
    for part in (
        Alignment, AveragedViews, Cleaning, Estimate, FewFeaturesRule, Fingerprints, Format1Rule,
        Inputs, MethodRule, PanelRule, Scorecard, SpectraPreparation, Standardiser,
        RestOfStudy, TablePreparation, TableScale, Territory,
    )
}  # fmt: skip

# What stands in for the facts that format 1 did not keep.
_FORMAT_1_CLASS_SIZE = 20
_FORMAT_1_LOST = 0.2
_FORMAT_1_CONTRAST = 0.2  # the least, as a share of what its class means and covariance imply


def pack(contents: Mapping[str, object]) -> bytes:
    """The file that holds these fields of a model."""
    arrays: dict[str, Any] = {}
    header = {name: _described(value, name, arrays) for name, value in contents.items()}
    text = json.dumps({"format": FORMAT, "version": VERSION, **header})
    buffer = BytesIO()
    np.savez_compressed(buffer, header=np.array(text), **arrays)
    return buffer.getvalue()


def unpack(path: Path) -> dict[str, Any]:
    """The fields of the model in a file of either format."""
    content = File.on_disk(path).content()
    foreign = InputError(f"'{path.name}' is not an msnb model. Give the model.npz of an audit.")
    if not content.startswith(b"PK") or "header.npy" not in open_zip(path, content).namelist():
        raise foreign
    arrays = np.load(BytesIO(content), allow_pickle=False)
    header = json.loads(arrays["header"].item())
    if header.pop("format", None) != FORMAT:
        raise foreign
    version = header.pop("version")
    if version == 1:
        return _from_format_1(header, dict(arrays))
    if version != VERSION:
        raise InputError(
            f"'{path.name}' is a model of format {version}, and this msnb reads up to {VERSION}. "
            "Upgrade msnb."
        )
    return {name: _built(value, arrays) for name, value in header.items()}


def _described(value: object, name: str, arrays: dict[str, Any]) -> object:
    """A value as JSON. Its arrays go into `arrays`, under dotted names."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, Estimate):
        return {"part": "Estimate", **value._asdict()}
    if is_dataclass(value):
        own = {
            field.name: _described(getattr(value, field.name), f"{name}.{field.name}", arrays)
            for field in fields(value)
        }
        return {"part": type(value).__name__, **own}
    return value.item() if isinstance(value, np.generic) else value


def _built(described: object, arrays: Mapping[str, np.ndarray]) -> object:
    if not isinstance(described, dict):
        return described
    if "array" in described:
        return arrays[described["array"]]
    part = _PARTS[described.pop("part")]
    return part(**{name: _built(value, arrays) for name, value in described.items()})


def _from_format_1(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    recipe, classes = header["recipe"], header["classes"]
    rule = Format1Rule(
        axis=None if recipe["kind"] == "table" else arrays["features"],
        normalise=recipe["kind"] == "spectra",
        log=recipe["log"],
        knee=recipe["knee"],
        baseline_window=recipe["baseline_window"],
        merge=recipe["merge"],
        columns=arrays["columns"],
        medians=arrays["medians"],
        coef=arrays["coef"],
        intercept=arrays["intercept"],
    )
    return {
        **{name: header[name] for name in ("study", "verdict", "simulated", "min_probability")},
        "classes": classes,
        "positive": controls_first(classes)[1] if len(classes) == 2 else None,
        "inputs": Inputs(recipe["kind"], arrays["features"], header["peak_lists"], None),
        "rule": rule,
        "territory": _format_1_territory(rule, arrays, header["max_distance"]),
        "estimate": None,
        "fingerprints": None,
    }


def _format_1_territory(
    rule: Format1Rule, arrays: dict[str, np.ndarray], max_distance: float
) -> Territory:
    means, whitener = arrays["means"], arrays["whitener"]
    variances = np.square(np.linalg.pinv(whitener)).sum(axis=0)
    contrast = np.sqrt(means.var(axis=1).min() + np.median(variances))
    has_contrast = means.shape[1] >= CONTRAST_FEATURES
    # Zeros may well be usual, except among values that are centred near zero.
    is_centred = not rule.log and (means < -0.1 * np.sqrt(variances)).any()
    zeroed = _FORMAT_1_LOST if is_centred else 1
    return Territory(
        means=means,
        class_sizes=np.full(len(means), _FORMAT_1_CLASS_SIZE),
        spread=np.where(variances > 0, np.sqrt(variances), np.inf),
        whitener=whitener,
        detected=np.ones_like(means),
        evidence=typical_evidence(means, rule.coef.T),
        most_lost=np.array([_FORMAT_1_LOST] * 4 + [zeroed, 0]),
        max_distance=max_distance,
        least_contrast=_FORMAT_1_CONTRAST * contrast if has_contrast else 0,
    )
