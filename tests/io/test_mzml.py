import zlib
from base64 import b64encode

import numpy as np
import pytest

import msnb
from msnb import InputError
from msnb.io import _numpress, read_spectra

AXIS = np.linspace(1000, 1100, 6)
TYPES = {"<f8": "64-bit float", "<f4": "32-bit float", "<i4": "32-bit integer"}


def terms(*names):
    pairs = [name.partition("=") for name in names]
    return "".join(f'<cvParam name="{name}" value="{value}"/>' for name, _, value in pairs)


def array(name, values, dtype="<f8", compression="no compression"):
    content = values if isinstance(values, bytes) else np.asarray(values, dtype).tobytes()
    content = zlib.compress(content) if "zlib" in compression else content
    described = terms(f"{name} array", TYPES[dtype], compression)
    binary = b64encode(content).decode()
    return f"<binaryDataArray>{described}<binary>{binary}</binary></binaryDataArray>"


def scan(intensity, *said, axis=AXIS, axis_name="m/z", **encoding):
    arrays = array(axis_name, axis) + array("intensity", intensity, **encoding)
    return f"<spectrum>{terms(*said)}<binaryDataArrayList>{arrays}</binaryDataArrayList></spectrum>"


def mzml(path, *scans, head=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f'<?xml version="1.0"?><mzML xmlns="http://psi.hupo.org/ms/mzml">{head}'
        f'<run startTimeStamp="2026-03-01T10:00:00Z"><spectrumList>{"".join(scans)}'
        "</spectrumList></run></mzML>"
    )
    return path


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("compression", ["no compression", "zlib compression"])
def test_arrays_read_back(tmp_path, dtype, compression):
    values = np.random.default_rng(0).integers(10_000, size=6)
    one = scan(values, "a term of tomorrow=1", dtype=dtype, compression=compression)
    data = msnb.read(mzml(tmp_path / "a.mzML", one), labelled=False)
    assert (data.axis.tolist(), data.X.tolist()) == (AXIS.tolist(), [values.tolist()])
    assert data.samples["acquired"].iloc[0].startswith("2026-03-01")


def half_bytes(numbers):
    digits = ""
    for number in numbers:
        whole = f"{number % 2**32:08x}"
        if whole.startswith("f"):
            stored = whole.lstrip("f") or "f"
            digits += f"{16 - len(stored):x}{stored[::-1]}"
        else:
            stored = whole.lstrip("0")
            digits += f"{8 - len(stored):x}{stored[::-1]}"
    return bytes.fromhex(digits + "0" * (len(digits) % 2))


def test_numpress_integers_read_back():
    rng = np.random.default_rng(0)
    for length in range(40):
        numbers = (rng.integers(-(2**31), 2**31, length) >> rng.integers(32, size=length)).tolist()
        assert _numpress._half_byte_integers(half_bytes(numbers)) == numbers


@pytest.mark.parametrize("then", ["", " followed by zlib compression"])
@pytest.mark.parametrize("method", ["linear prediction", "positive integer", "short logged float"])
def test_numpress_arrays_read_back(tmp_path, method, then):
    values = np.array([100, 0, 7000, 121, 0, 135])
    scale = np.array(5000, ">f8").tobytes()
    packed = {
        "linear prediction": scale
        + (5000 * values[:2]).astype("<u4").tobytes()
        + half_bytes(np.diff(5000 * values, 2).tolist()),
        "positive integer": half_bytes(values.tolist()),
        "short logged float": scale + (5000 * np.log1p(values)).round().astype("<u2").tobytes(),
    }[method]
    one = scan(packed, compression=f"MS-Numpress {method} compression{then}")
    (spectrum,) = read_spectra(mzml(tmp_path / "a.mzML", one))
    assert spectrum.intensity == pytest.approx(values, rel=2e-4)


def test_empty_scans_and_uv_traces_are_left_out_and_keep_their_numbers(tmp_path):
    uv = scan(AXIS, "electromagnetic radiation spectrum", axis_name="wavelength")
    mzml(tmp_path / "a.mzML", scan([1] * 6), scan([], axis=[]), uv, scan([2] * 6), "<spectrum/>")
    mzml(tmp_path / "b.mzML", uv, scan([3] * 6))
    data = msnb.read(tmp_path, labelled=False)
    assert dict(zip(data.samples.index, data.X[:, 0], strict=True)) == {"a#1": 1, "a#4": 2, "b": 3}
    assert "left out: 'a#2', 'a#3', 'a#5', 'b#1'" in data.describe()


TIMED = [scan(AXIS, "ms level=1", f"scan start time={time}") for time in range(4)]


@pytest.mark.parametrize(
    ("scans", "message"),
    [
        (TIMED, "LC-MS run"),
        ([scan(AXIS, "ms level=2")], "fragment"),
        ([scan(AXIS, "positive scan"), scan(AXIS, "negative scan")], "polarity"),
        ([scan(AXIS, compression="zstd compression")], "uses zstd compression"),
        ([scan([], axis=[])], "holds no spectrum"),
        ([scan(AXIS[1:])], "6 positions and 5 intensities"),
    ],
)
def test_scans_that_are_no_samples_are_refused(tmp_path, scans, message):
    with pytest.raises(InputError, match=message):
        msnb.read(mzml(tmp_path / "a.mzML", *scans), labelled=False)


def test_the_timed_spots_of_a_maldi_plate_are_samples(tmp_path):
    source = terms("matrix-assisted laser desorption ionization")
    head = f"<instrumentConfiguration>{source}</instrumentConfiguration>"
    assert len(read_spectra(mzml(tmp_path / "a.mzML", *TIMED, head=head))) == 4


def test_terms_may_stand_in_a_shared_group(tmp_path):
    head = f'<referenceableParamGroup id="g">{terms("centroid spectrum")}</referenceableParamGroup>'
    one = scan(AXIS).replace("<spectrum>", '<spectrum><referenceableParamGroupRef ref="g"/>')
    assert read_spectra(mzml(tmp_path / "a.mzML", one, head=head))[0].kind == "table"


def test_a_timed_mzxml_run_is_refused(tmp_path):
    peaks = f'<peaks precision="32">{b64encode(AXIS.astype(">f4").tobytes()).decode()}</peaks>'
    scans = "".join(f'<scan retentionTime="PT{time}S">{peaks}</scan>' for time in range(4))
    (tmp_path / "a.mzXML").write_text(f"<mzXML><msRun>{scans}</msRun></mzXML>")
    with pytest.raises(InputError, match="LC-MS run"):
        read_spectra(tmp_path / "a.mzXML")


@pytest.mark.parametrize("form", ["flanks", "no zeros", "text"])
@pytest.mark.parametrize("power", [1, 2, -2])
def test_profiles_without_their_zeros_lose_no_peak(tmp_path, form, power):
    rng = np.random.default_rng(0)
    axis = np.linspace(500 ** (1 / power), 3000 ** (1 / power), 4000) ** power
    whole = np.zeros((6, len(axis)))
    for number, row in enumerate(whole):
        for centre in rng.integers(10, len(axis) - 10, 3 * number + 2):
            row[centre - 2 : centre + 3] += [20, 60, 100, 60, 20]
        kept = row > 0 if form == "no zeros" else np.convolve(row, [1, 1, 1], "same") > 0
        if form == "text":
            np.savetxt(tmp_path / f"{number}.txt", np.column_stack([axis, row])[kept])
        else:
            mzml(tmp_path / f"{number}.mzML", scan(row[kept], "profile spectrum", axis=axis[kept]))
    data = msnb.read(tmp_path, labelled=False)
    assert data.kind == "mass-spectra"
    restored = [np.interp(axis, data.axis, row) for row in data.X]
    np.testing.assert_allclose(restored, whole, atol=0.5)


def test_a_short_spectrum_does_not_crop_profiles_without_their_zeros(tmp_path):
    axis, intensity = np.add.outer([600, 1200], np.arange(5)).ravel(), np.tile([0, 1, 2, 1, 0], 2)
    for name, stop in [("a", 10), ("b", 10), ("c", 4)]:
        mzml(
            tmp_path / f"{name}.mzML", scan(intensity[:stop], "profile spectrum", axis=axis[:stop])
        )
    with pytest.raises(InputError, match=r"'c' ends at 603.*cut short"):
        msnb.read(tmp_path, labelled=False)


def test_what_was_never_scanned_is_not_read_as_zeros(tmp_path):
    axis, intensity = np.add.outer([600, 1200], np.arange(5)).ravel(), np.tile([0, 1, 2, 1, 0], 2)
    for name, start in [("a", 0), ("b", 5)]:
        window = f"scan window lower limit={500 + 100 * start}", "scan window upper limit=2000"
        one = scan(intensity[start:], "profile spectrum", *window, axis=axis[start:])
        mzml(tmp_path / f"{name}.mzML", one)
    data = msnb.read(tmp_path, labelled=False)
    assert data.axis.tolist() == [1000, 1200, 1201, 1202, 1203, 1204, 2000]
    assert data.X.tolist() == [[0, 0, 1, 2, 1, 0, 0]] * 2
