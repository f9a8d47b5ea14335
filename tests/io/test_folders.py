import gzip
import shutil
import tarfile
import zipfile
from itertools import product

import numpy as np
import pytest

import msnb
from msnb import InputError
from msnb.io import _files

AXIS = np.linspace(1000, 1100, 60)
Y = np.random.default_rng(0).lognormal(3, 1, (4, 60)).round(3)
NAMES = ["control/a", "control/b", "tumour/c", "tumour/d"]


def points(axis, y, separator=","):
    return "".join(f"{x:.6f}{separator}{value}\n" for x, value in zip(axis, y, strict=True))


@pytest.fixture
def folder(tmp_path):
    for name, y in zip(NAMES, Y, strict=True):
        path = tmp_path / "my étude" / f"{name}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("M/Z,Intensity\n" + points(AXIS, y))
    return tmp_path / "my étude"


def assert_clean(data):
    assert data.X.tolist() == Y.tolist()
    assert data.axis == pytest.approx(AXIS)
    assert data.y.tolist() == ["control", "control", "tumour", "tumour"]


SAVED_AS = {
    "tabs": points(AXIS, Y[1], "\t"),
    "spaces": points(AXIS, Y[1], "   "),
    "semicolons and decimal commas": points(AXIS, Y[1], ";").replace(".", ","),
    "descending": points(AXIS[::-1], Y[1, ::-1]),
    "rounded": points(AXIS.round(2), Y[1]),
    "title, units and gaps": "Run 12, plate 3\nmass,counts\nDa,-\n\n" + points(AXIS, Y[1]) + ",\n",
    "utf-16": points(AXIS, Y[1], "\t").replace("\n", "\r\n").encode("utf-16"),
    "intensity first": points(Y[1], AXIS),
    "thousands": "".join(f'"{x:,.6f}",{y}\n' for x, y in zip(AXIS, Y[1], strict=True)),
    "a column of remarks": points(AXIS, Y[1]).replace("\n", ",checked\n"),
    "trailing separators": points(AXIS, Y[1]).replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_spectrum_reads_the_same_however_it_was_saved(folder, form):
    content = SAVED_AS[form]
    (folder / "control/b.csv").write_bytes(content if form == "utf-16" else content.encode())
    assert_clean(msnb.read(folder))


@pytest.mark.parametrize("archive", [None, "zip", "gztar"])
def test_stray_files_are_not_spectra(folder, archive):
    (folder / "control/.DS_Store").write_bytes(b"\0\1")
    (folder / "README.txt").write_text("Spectra\n2026 12\n")
    (folder / "tumour/photo.png").write_bytes(b"\x89PNG")
    packed = archive and shutil.make_archive(folder, archive, folder.parent, folder.name)
    data = msnb.read(packed or folder)
    assert_clean(data)
    assert data.kind == "mass-spectra"
    assert "photo.png" in data.describe()


def test_a_sheet_gives_labels_and_both_kinds_of_stray_are_listed(folder):
    sheet = folder / "samples.csv"
    sheet.write_text(
        "file,class,patient,plate\nc.csv,y,2,1\nA.CSV,x,1,1\nb,x,1,2\nlost.csv,y,3,2\n"
    )
    data = msnb.read(folder, metadata=sheet)
    assert data.y.tolist() == ["x", "x", "y"]
    assert data.samples[["subject", "batch"]].to_numpy().T.tolist() == [list("112"), list("121")]
    assert "Not in 'samples.csv': 'd'" in data.describe()
    assert "not in the data: 'lost.csv'" in data.describe()


def test_unequal_axes_meet_over_the_shared_range(folder):
    axis = np.linspace(1010, 1120, 300)
    (folder / "tumour/d.csv").write_text(points(axis, 2 * axis))
    data = msnb.read(folder)
    assert 1010 <= data.axis[0] < 1012
    assert data.axis[-1] == pytest.approx(1100)
    assert data.X[3] == pytest.approx(2 * data.axis)


def test_peak_lists_are_binned_and_not_interpolated(folder):
    rng = np.random.default_rng(0)
    for name in NAMES:
        (folder / f"{name}.csv").write_text(points(np.sort(rng.uniform(1e3, 9e3, 40)), np.ones(40)))
    data = msnb.read(folder)
    assert data.kind == "table"
    assert data.X.sum(axis=1).tolist() == [40] * 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (points(AXIS[:20], Y[1, :20]), "cut short"),
        (points(AXIS, Y[1]) + "1101.5", "line 61"),
        (points(AXIS, Y[1]).replace(str(Y[1, 9]), "inf"), "infinite"),
        ("<html>Not found</html>", "no pairs of numbers"),
    ],
    ids=["empty", "short", "broken line", "infinite", "a web page"],
)
def test_a_bad_spectrum_is_named(folder, content, message):
    (folder / "control/b.csv").write_text(content)
    with pytest.raises(InputError, match=rf"control/b.*{message}"):
        msnb.read(folder)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mzML", b"<mzML><run><spectrumList>", "cannot be read as a whole"),
        ("a.mzML", b'<!DOCTYPE a [<!ENTITY b "c">]><mzML/>', "entities"),
        ("a.mzXML", b"1,2\n3,4\n", "cannot be read as a whole"),
        ("a.jdx", b"##TITLE=cut\n##XYDATA=(X++(Y..Y))\n1 2", "cut short"),
        ("a.zip", b"PK\3\4 and no more", "cannot be read as a whole archive"),
        ("a.tar.gz", gzip.compress(bytes(9000))[:20], "cannot be read as a whole archive"),
        ("a.xlsx", b"id,class\n", "cannot be read as a whole workbook"),
        ("a.pdf", b"%PDF", "does not read '.pdf'"),
    ],
    ids=lambda each: each[:8] if isinstance(each, str) else "",
)
def test_damaged_and_wrong_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        msnb.read(tmp_path / name)
    assert name in str(caught.value)


@pytest.mark.parametrize("name", ["big.zip", "big.tar.gz", "big.csv.gz"])
def test_what_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(_files, "ALWAYS_ALLOWED", 2**20)
    (plain := tmp_path / "a.csv").write_bytes(b"0,0\n" * 2**21)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(plain, "a.csv")
    with tarfile.open(tmp_path / "big.tar.gz", "w:gz") as archive:
        archive.add(plain, "a.csv")
    (tmp_path / "big.csv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    with pytest.raises(InputError, match="the limit for a file"):
        msnb.read(tmp_path / name)


def save(root, names):
    for number, name in enumerate(names):
        path = root / f"{name}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(points(AXIS, Y[0] + number))
    return root


@pytest.mark.parametrize("layout", ["{side}/{label}/{n}", "test/{label}/{side}/{side}{label}{n}"])
@pytest.mark.parametrize("sides", [("train", "test"), ("Training set", "validation")])
def test_train_and_test_folders_are_the_split(tmp_path, layout, sides):
    rows = list(product(sides, ["control", "tumour"], range(3)))
    save(tmp_path, [layout.format(side=side, label=label, n=n) for side, label, n in rows])
    data = msnb.read(tmp_path)
    saved = [rows[round(number)] for number in data.X[:, 0] - Y[0, 0]]
    assert data.y.tolist() == [label for _, label, _ in saved]
    assert data.is_training.tolist() == [side == sides[0] for side, _, _ in saved]
    assert data.groups is None


def test_a_class_called_test_is_a_class(tmp_path):
    data = msnb.read(save(tmp_path, ["control/a", "control/b", "test/c", "test/d"]))
    assert data.classes == ("control", "test")
    assert data.is_training.all()


def test_train_and_test_folders_hold_no_classes(tmp_path):
    study = save(tmp_path / "study", ["train/a", "train/b", "test/c", "test/d"])
    with pytest.raises(InputError, match="no class labels"):
        msnb.read(study)
    (tmp_path / "sheet.csv").write_text("file,class\na,x\nb,y\nc,x\nd,y\n")
    data = msnb.read(study, metadata=tmp_path / "sheet.csv")
    assert data.training().samples.index.tolist() == ["a", "b"]


@pytest.mark.parametrize(("folder", "role"), [("P{}", "subject"), ("plate {}", "batch")])
def test_folders_within_a_class_are_subjects_or_batches(tmp_path, folder, role):
    names = [f"{c}/{folder.format(n)}/{r}" for c, n, r in product("xy", range(3), "ab")]
    samples = msnb.read(save(tmp_path, names)).samples
    assert samples.columns.tolist() == [role]
    assert samples[role].nunique() == {"subject": 6, "batch": 3}[role]


def test_mixed_absorbance_and_transmittance_are_refused(folder):
    for name, unit in [("control/a", "Abs"), ("tumour/d", "%T")]:
        (folder / f"{name}.csv").write_text(f"cm-1,{unit}\n" + points(AXIS, Y[0]))
    with pytest.raises(InputError, match=r"control/a.*absorbance.*tumour/d.*transmittance"):
        msnb.read(folder)
