import base64
import gzip
import shutil
import socket
import tarfile
import zipfile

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


def mzml(y, time="2026-03-01T10:00:00Z"):
    arrays = "".join(
        f"""<binaryDataArray><cvParam accession="MS:1000523" name="64-bit float" cvRef="MS"/>
        <cvParam accession="MS:1000576" name="no compression" cvRef="MS"/>
        <cvParam accession="MS:100051{n}" name="{name} array" cvRef="MS"/>
        <binary>{base64.b64encode(values.tobytes()).decode()}</binary></binaryDataArray>"""
        for n, name, values in [(4, "m/z", AXIS), (5, "intensity", y)]
    )
    return f"""<?xml version="1.0"?><mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1.0">
        <run id="r" startTimeStamp="{time}"><spectrumList count="1">
        <spectrum index="0" id="s" defaultArrayLength="60">
        <cvParam accession="MS:9999999" name="a term of tomorrow" value="1" cvRef="MS"/>
        <binaryDataArrayList count="2">{arrays}</binaryDataArrayList>
        </spectrum></spectrumList></run></mzML>"""


def test_mzml_keeps_its_times_and_needs_no_network(folder, monkeypatch):
    asked = []

    def refuse(*address, **_):
        asked.append(address)
        raise OSError

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    msnb.io._spectra._vocabulary.cache_clear()
    for name, y in zip(NAMES, Y, strict=True):
        (folder / f"{name}.csv").unlink()
        (folder / f"{name}.mzML").write_text(mzml(y))
    data = msnb.read(folder)
    assert_clean(data)
    assert data.samples["acquired"].iloc[0].startswith("2026-03-01")
    assert asked == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mzML", mzml(Y[0])[:900].encode(), "cannot be read as a whole"),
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


def test_bruker_calibration_by_hand_and_the_cubic_one_refused(tmp_path):
    (tmp_path / "fid").write_bytes(np.array([7, 8, 9], ">i4").tobytes())
    settings = {"TD": 3, "BYTORDA": 1, "DELAY": 10100, "DW": 1000, "ML1": 1e6, "ML2": 100, "ML3": 0}
    acqu = "".join(f"##${name}= {value}\n" for name, value in settings.items())
    (tmp_path / "acqu").write_text(acqu)
    (spectrum,) = msnb.io.read_spectra(tmp_path / "fid")
    assert (spectrum.axis.tolist(), spectrum.intensity.tolist()) == ([100, 121, 144], [7, 8, 9])
    (tmp_path / "acqu").write_text(acqu + "##$NTBCal= <V1.0CTOF2CalibrationConstants>\n")
    with pytest.raises(InputError, match="cubic calibration"):
        msnb.io.read_spectra(tmp_path / "fid")
