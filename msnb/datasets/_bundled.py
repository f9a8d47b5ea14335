"""Studies that come with the package. Their credits are in data/README.md."""

from pathlib import Path

import numpy as np
import pandas as pd

from msnb._dataset import Dataset

DATA = Path(__file__).parent / "data"


def _stored(name: str) -> dict[str, np.ndarray]:
    with np.load(DATA / f"{name}.npz") as arrays:
        return dict(arrays)


def srbct(unknown: bool = False) -> Dataset:
    stored = _stored("srbct")
    # Clone numbers repeat, so a gene goes by its 1-based number, as in the sources.
    genes = [
        f"{number} {text.strip() or f'clone {clone}'}"
        for number, (clone, text) in enumerate(
            zip(stored["clones"], stored["descriptions"], strict=True), 1
        )
    ]
    rows = (stored["labels"] == "non-SRBCT") == unknown
    samples = pd.DataFrame(index=stored["samples"][rows])
    if not unknown:
        samples["split"] = np.where(samples.index.str.startswith("TEST"), "validation", "train")
    return Dataset(
        np.log(stored["ratios_e4"][rows] / 10_000),
        stored["labels"][rows],
        genes,
        samples,
        name="srbct-unknown" if unknown else "srbct",
        notes=["Natural logs of expression ratios, from Khan et al. 2001."],
    )


def leukemia() -> Dataset:
    stored = _stored("leukemia")
    return Dataset(
        stored["values_e1"] / 10,
        stored["labels"],
        stored["probes"],
        name="leukemia",
        notes=["Unlogged expression, from Yeoh et al. 2002 as filtered by de Souto et al. 2008."],
    )


def serum_maldi() -> Dataset:
    stored = _stored("serum-maldi")
    names = [name.split("_")[-1] for name in stored["samples"]]
    details = {
        "subject": [name.split(".")[0] for name in names],
        "batch": np.repeat(["Leipzig", "Heidelberg"], 8),
        "acquired": stored["acquired"],
    }
    return Dataset(
        stored["count_steps"].cumsum(axis=1),
        np.tile(np.repeat(["control", "tumour"], 4), 2),
        stored["mass"],
        pd.DataFrame(details, index=names),
        kind="mass-spectra",
        name="serum-maldi",
        notes=["Raw counts of 8 people in duplicate, from Fiedler et al. 2009."],
    )


def iris() -> Dataset:
    from sklearn.datasets import load_iris

    flowers = load_iris()
    labels = flowers.target_names[flowers.target]
    names = [f"{label} {row % 50 + 1}" for row, label in enumerate(labels)]
    return Dataset(
        flowers.data, labels, flowers.feature_names, names, name="iris", notes=["From Fisher 1936."]
    )
