"""Inputs modelled on bug reports, and the JCAMP-DX committee's own files."""

import re

import numpy as np
import pytest

import msnb
from msnb.io import read_spectra

TWO_ROWS = np.array([[100, 107, 114, 121, 128, 135], [200, 208, 216, 224, 232, 235]])
REPEATED = np.array([100] * 13 + [110, 130])


@pytest.mark.parametrize(
    ("case", "ends", "X"),
    [
        ("jcamp-decimal-comma", (400.25, 405.25), np.add.outer([10.5, 20.5], range(6))),
        ("jcamp-long-repeat", (400, 428), [REPEATED, REPEATED + 10]),
        ("jcamp-missing-value", (400, 410), [[np.nan, y, 30, 40, 50, 60] for y in (20, 30)]),
        ("mzml-numpress", (400, 410), TWO_ROWS),
        ("text-footer", (400, 410), TWO_ROWS),
    ],
)
def test_cases_that_read(shared, case, ends, X):
    data = msnb.read(shared / "cases" / case / "spectra")
    assert data.y.tolist() == ["case", "control"]
    assert data.axis == pytest.approx(np.linspace(*ends, len(X[0])))
    np.testing.assert_allclose(data.X, X, rtol=1e-4)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("cases/jcamp-failed-y-check/spectra", "case/s0.jdx.*194.*106"),
        ("cases/jcamp-mixed-units/spectra", "YUNITS.*transmittance.*absorbance"),
        ("cases/mzml-two-polarities/spectra", "polarity.*positive.*negative"),
        ("cases/bruker-variants/lift", "LIFT"),
        ("formats/jcamp/official/TESTFID.DX", "NMR FID"),
        ("formats/jcamp/official/ISAS_MS3.DX", "series of scans"),
    ],
)
def test_cases_that_are_refused_by_name(shared, path, message):
    with pytest.raises(msnb.InputError, match=message):
        msnb.read(shared / path)


def test_zeros_left_out(shared):
    data = msnb.read(shared / "cases/mzml-zero-trimmed/spectra")
    assert data.select(axis_range=(1060, 1080)).X.max(axis=1).tolist() == [0, 0, 100, 100]


def test_brukers_export_without_zeros_equals_its_raw_data(formats):
    raw = msnb.read(formats / "bruker/hpc", labelled=False)
    exported = msnb.read(formats / "mzxml/hpc.mzXML", labelled=False)
    assert exported.kind == "mass-spectra"
    restored = np.interp(raw.axis, exported.axis, exported.X[0])
    assert restored.sum() == pytest.approx(880_590, rel=1e-3)
    assert np.corrcoef(restored, raw.X[0])[0, 1] > 0.999


@pytest.mark.parametrize("path", ["bruker-spots/bio", "bruker-variants/old"])
def test_the_folder_above_the_spots_is_the_subject(shared, path):
    data = msnb.read(shared / "cases" / path)
    assert data.y.tolist() == ["case"] * 4 + ["ctl"] * 4
    assert data.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_decimal_commas_in_acqu_and_a_short_fid(shared):
    folder = shared / "cases/bruker-variants"
    comma, short = (msnb.read(folder / name, labelled=False) for name in ("comma", "short"))
    assert comma.X.shape == (1, 20_882)
    assert short.axis.tolist() == comma.axis[:-2].tolist()
    assert short.X.tolist() == comma.X[:, :-2].tolist()


def test_the_conformance_files_agree_with_their_headers(formats):
    paths = sorted((formats / "jcamp/official").iterdir())
    paths = [path for path in paths if path.name not in ("TESTFID.DX", "ISAS_MS3.DX")]
    assert len(paths) == 18
    for path in paths:
        text = path.read_text("latin-1").replace(" ", "")
        said = {name: value.split(",") for name, value in re.findall(r"##(\w+)=([^$\n]*)", text)}
        (spectrum,) = read_spectra(path)
        assert len(spectrum.axis) == int((said.get("NPOINTS") or said["VAR_DIM"])[0]), path
        if spectrum.kind == "table":
            continue
        if "NTUPLES" in said:
            stated = [*said["FIRST"][:2], said["LAST"][0]]
        else:
            stated = said["FIRSTX"] + said["FIRSTY"] + said["LASTX"]
        first_x, first_y, last_x = map(float, stated)
        assert spectrum.axis[[0, -1]] == pytest.approx(sorted([first_x, last_x])), path
        tolerance = 1e-3 * np.abs(spectrum.intensity).max()
        first = spectrum.intensity[0 if first_x < last_x else -1]
        assert first == pytest.approx(first_y, abs=tolerance), path


def test_one_spectrum_in_three_encodings(formats):
    forms = [
        read_spectra(formats / f"jcamp/official/BRUK{f}.DX")[0] for f in ("AFFN", "PAC", "SQZ")
    ]
    assert forms[0].intensity.tolist() == forms[1].intensity.tolist() == forms[2].intensity.tolist()


def test_one_spectrum_with_a_footer_is_no_table(shared):
    paths = sorted(shared.glob("cases/text-footer/spectra/*/*"))
    assert [msnb.read(path, labelled=False).X[0].tolist() for path in paths] == TWO_ROWS.tolist()
