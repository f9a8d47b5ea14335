"""What the folders of a study say: classes, the split, batches and subjects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd

from msnb._roles import is_technical
from msnb.io._measurements import Measurements
from msnb.io._names import split_side

_MOST_SPOTS_OF_A_SAMPLE = 24  # a folder of more is a plate


@dataclass(frozen=True)
class Place:
    """Where a spectrum lies within the study."""

    path: str  # that of its file, with no suffix, and with '#2' for a file's second spectrum
    source: PurePosixPath  # its file or its Bruker spot, whose spectra are replicates
    is_spot: bool = False

    @property
    def folders(self) -> tuple[str, ...]:
        return self.source.parent.parts


def read_layout(places: Sequence[Place]) -> tuple[list[str], dict[str, list[str]]]:
    """The samples' names, and by role what their folders say of them."""
    depth = _wrappers([place.folders for place in places])
    folders = [list(place.folders[depth:]) for place in places]
    whole_names = ["/".join(place.path.split("/")[depth:]) for place in places]
    said = {}
    sides = [[split_side(folder) for folder in each] for each in folders]
    if {"train", "validation"} <= {side for each in sides for side in each}:
        said["split"] = [next(filter(None, each), "") for each in sides]
        folders = [_without_split(each) for each in folders]
        shared = _wrappers(folders)
        folders = [each[shared:] for each in folders]
    if any(folders):
        said["label"] = [each[0] if each else "" for each in folders]
    if all(len(each) > 1 and is_technical(each[1]) for each in folders):
        said["batch"] = [each[1] for each in folders]
    if len({place.source for place in places}) < len(places):
        said["subject"] = [str(place.source) for place in places]
    names = [
        "/".join([*each[1:], *place.path.split("/")[len(place.folders) :]])
        for each, place in zip(folders, places, strict=True)
    ]
    return names if len(set(names)) == len(names) else whole_names, said


def sample_folders(places: Sequence[Place]) -> list[str] | None:
    """The folder around each spot or file, if those folders are small enough to be samples."""
    sources = {place.source for place in places}
    sizes = Counter(source.parent for source in sources)
    most = _MOST_SPOTS_OF_A_SAMPLE if places[0].is_spot else len(sizes)
    if not 1 < max(sizes.values()) <= most:
        return None
    if any(is_technical(folder.name) or split_side(folder.name) for folder in sizes):
        return None
    return [str(place.source.parent) for place in places]


def add_folder_subjects(found: Measurements, labels: Sequence[str]) -> None:
    """Make each sample's folder a subject, if it holds one class and every class has several."""
    if found.sample_folders is None:
        return
    # train/control and test/control are one folder of a class, not two of samples.
    folders = ["/".join(_without_split(folder.split("/"))) for folder in found.sample_folders]
    rows = pd.DataFrame({"folder": folders, "label": labels})
    held = rows[rows["label"] != ""].drop_duplicates()
    if held["folder"].is_unique and _mostly_several(held["label"]):
        found.defaults["subject"] = found.sample_folders
        found.notes.append(
            f"Each folder such as '{found.sample_folders[0]}' counts as one subject, unless one "
            "is given."
        )


def _mostly_several(labels: pd.Series) -> bool:
    """A class of blanks, say, may have only one folder."""
    return bool((labels.value_counts() > 1).mean() > 0.5)


def _without_split(folders: list[str]) -> list[str]:
    first = next((index for index, folder in enumerate(folders) if split_side(folder)), None)
    return [folder for index, folder in enumerate(folders) if index != first]


def _wrappers(folders: Sequence[Sequence[str]]) -> int:
    """How many folders wrap the whole study, as an archive's own often does."""
    agree = [len(set(level)) == 1 for level in zip(*folders, strict=False)]
    shared = [*agree, False].index(False)
    return max(0, min(shared, max(map(len, folders)) - 1))
