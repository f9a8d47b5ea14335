"""Files from instruments and other programs, against values read apart from msnb."""

import numpy as np
import pytest

import msnb
from msnb.io import read_spectra


def test_the_tiny_files(formats):
    paths = [*formats.glob("text/[ac]*"), *formats.glob("mz*/tiny1*")]
    assert len(paths) == 10
    for path in paths:
        spectra = read_spectra(path)
        expected = [[6, 7, 8, 9, 10], [10, 9, 8, 7, 6]][: 1 + (path.suffix == ".mzML")]
        assert [each.intensity.tolist() for each in spectra] == expected, path
        assert spectra[0].axis.tolist() == [1, 2, 3, 4, 5]
        assert "centroided" not in path.name or spectra[0].kind == "table"


@pytest.mark.parametrize(
    ("pattern", "n_points", "ends", "total"),
    [
        ("text/1s.txt", 20_712, None, None),
        ("text/2s.txt", 25_096, None, None),
        ("ciphergen/*", 13_482, (-3.7316788, 19_994.476), None),
        ("mzml/test.mzML", 19_914, None, 69_381_842.119),
        ("mzxml/A1-0_A1*", 22_431, (999.9388, 10_001.925), 63_718_223),
        ("bruker/2010*/0_A1/*/*/fid", 22_431, (999.9388, 10_001.925), 63_718_223),
        ("bruker/2010*/0_A2/*/*/fid", 22_431, (999.9388, 10_001.925), 64_066_595),
        ("bruker/tiny/*/*/*/fid", 5, (226.7619, 230.5101), 15),
        ("jcamp/BRUKER1.JCM", 3735, None, None),
        ("jcamp/LABCALC.DX", 3435, None, None),
        ("jcamp/tannic_acid.jdx", 1949, None, None),
    ],
)
def test_sizes_ranges_and_sums(formats, pattern, n_points, ends, total):
    spectrum = read_spectra(next(formats.glob(pattern)))[0]
    assert len(spectrum.axis) == n_points
    assert (np.diff(spectrum.axis) >= 0).all()
    assert ends is None or spectrum.axis[[0, -1]] == pytest.approx(ends, abs=1e-3)
    assert total is None or spectrum.intensity.sum() == pytest.approx(total, rel=1e-7)


def test_brukers_precise_calibration_agrees_with_its_own_export(formats):
    (raw,) = read_spectra(next(formats.glob("bruker/hpc/*/*/*/fid")))
    (exported,) = read_spectra(formats / "mzxml/hpc.mzXML")
    assert raw.intensity.sum() == exported.intensity.sum() == 880_590
    gaps = np.abs(raw.axis[raw.intensity > 0] - exported.axis[exported.intensity > 0])
    assert np.quantile(gaps, 0.99) < 0.001  # uncorrected, they reach 0.047


def test_the_species_archive(formats):
    data = msnb.read(formats / "bruker/species_spectra.tar.gz")
    assert data.class_table().to_numpy().tolist() == [[24, 8]] * 4
    assert len(set(data.groups)) == 32
    assert data.samples["acquired"].str.match(r"20\d\d-").all()


@pytest.mark.parametrize(
    ("pattern", "message"), [("mzml/tiny.pwiz*", "LC-MS run"), ("geo/*", "values is empty")]
)
def test_files_that_hold_no_study_say_so(formats, pattern, message):
    with pytest.raises(msnb.InputError, match=message):
        msnb.read(next(formats.glob(pattern)))
