"""`read`: from a path to a Dataset."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from msnb._dataset import KINDS, Dataset
from msnb._errors import InputError, check_choice, listing
from msnb.io._measurements import Options
from msnb.io._names import key
from msnb.io._readers import read_measurements
from msnb.io._study import assemble


def read(
    path: str | Path,
    label: str | None = None,
    subject: str | None = None,
    batch: str | None = None,
    metadata: str | Path | None = None,
    *,
    drop: Sequence[str] = (),
    covariates: Sequence[str] = (),
    measurements: Sequence[str] = (),
    positive: str | None = None,
    samples_in: str | None = None,
    kind: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    labelled: bool = True,
    known_features: Collection[str] = (),
) -> Dataset:
    """Read a table, or a folder or archive of spectra. Print the result to see what was understood.

    Parameters
    ----------
    path : str or Path
        A CSV, TSV, Excel, GCT or GEO table, zipped or not, or a folder or archive of spectra.
    label, subject, batch : str, optional
        The columns, of the table or of the sample sheet, that give each sample's class, subject
        and batch. The subject may also be a regular expression on sample names, whose first group
        is the subject.
    metadata : str or Path, optional
        A sample sheet, matched by sample name, or a CLS file.
    drop : sequence of str
        Columns to leave out. A technical one still counts in the audit.
    covariates : sequence of str
        Columns that describe the samples, and so are no features.
    measurements : sequence of str
        Columns that are features, whatever their headings. Where a table has several quantities
        for each sample, such as "iBAQ" and "LFQ intensity", the one to read.
    positive : str, optional
        The class that sensitivity is about. By default, the one that sounds least healthy.
    samples_in : {"rows", "columns"}, optional
        Which way round the table is.
    kind : {"mass-spectra", "spectra", "table"}, optional
        What the data are, where the axis does not show it.
    decimal : {".", ","}, optional
        The decimal mark.
    sheet : str, optional
        The sheet of a workbook. By default, the visible one with most numbers.
    labelled : bool
        False reads new samples, whose classes are unknown. None is then set aside.
    known_features : collection of str
        Names to expect. They are features, and tell which way round the table is.

    Returns
    -------
    Dataset
        The measurements, with every other column in `samples` and its part in `roles`.

    Raises
    ------
    InputError
        If the files cannot be read, or can be read in two ways. It names the option that decides.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "study.csv")
    ...     rows = ["Sample,Group,Age,m1,m2,m3,m4", "a,case,61,1,2,3,4", "b,control,58,2,1,<LOD,5"]
    ...     _ = path.write_text("\\n".join(rows))
    ...     data = read(path)
    >>> data.X.tolist(), data.positive, data.covariates["Age"].tolist()
    ([[1.0, 2.0, 3.0, 4.0], [2.0, 1.0, 0.0, 5.0]], 'case', [61, 58])
    """
    for name, value, choices in [
        ("samples_in", samples_in, ("rows", "columns")),
        ("kind", kind, KINDS),
        ("decimal mark", decimal, (".", ",")),
    ]:
        if value is not None:
            check_choice(name, value, choices)
    source, sheet_path = _existing(path), _existing(metadata) if metadata else None
    options = Options(
        label=label,
        subject=subject,
        batch=batch,
        metadata=sheet_path,
        drop=_as_tuple(drop),
        covariates=_as_tuple(covariates),
        measurements=_as_tuple(measurements),
        samples_in=samples_in,
        kind=kind,
        decimal=decimal,
        sheet=sheet,
        labelled=labelled,
        known_features=frozenset(map(key, known_features)),
    )
    found, sample_sheet = read_measurements(source, options)
    data = _noting_recodes(assemble(source.name, found, sample_sheet, options))
    return data.with_positive(positive) if labelled else data


def _as_tuple(names: Sequence[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names or ()))


def _noting_recodes(data: Dataset) -> Dataset:
    """The study, with a note on any feature that takes one value in each class."""
    first = {label: np.flatnonzero(data.y == label)[0] for label in data.classes}
    if data.kind != "table" or len(data.y) < 3 * len(first):
        return data
    columns = np.flatnonzero(np.ptp(data.X[list(first.values())], axis=0) > 0)
    for row, label in zip(data.X, data.y, strict=True):
        columns = columns[row[columns] == data.X[first[label], columns]]
    if not len(columns):
        return data
    note = (
        f"{listing(data.features[columns])} only restate(s) the class; "
        "leave out what is no measurement with drop= (--drop)."
    )
    return data.replace(notes=(*data.notes, note))


def _existing(path: str | Path) -> Path:
    found = Path(path).expanduser()
    if not str(path) or not found.exists():
        raise InputError(f"There is no file or folder '{path}'. Check the path.")
    return found.absolute() if found.name not in ("", "..") else found.resolve()
