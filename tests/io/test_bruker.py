from itertools import product

import numpy as np
import pytest

import msnb
from msnb import InputError
from msnb.io import read_spectra

SETTINGS = {"TD": 3, "BYTORDA": 1, "DELAY": 10100.5, "DW": 1000, "ML1": 1e6, "ML2": 100.5, "ML3": 0}


def spot(folder, counts=(7, 8, 9), name="acqu", decimal=".", **changes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "fid").write_bytes(np.array(counts, ">i4").tobytes())
    settings = {label: value for label, value in (SETTINGS | changes).items() if value is not None}
    text = "".join(f"##${label}= {value} \r\n" for label, value in settings.items())
    (folder / name).write_text(text.replace(".", decimal))
    return folder / "fid"


@pytest.mark.parametrize(
    "variant", [{}, {"name": "acqus"}, {"decimal": ","}, {"TD": 5}, {"counts": [7, 8, 9, 0]}]
)
def test_the_calibration_by_hand(tmp_path, variant):
    fid = spot(tmp_path, **variant)
    (spectrum,) = read_spectra(fid)
    assert (spectrum.axis.tolist(), spectrum.intensity.tolist()) == ([100, 121, 144], [7, 8, 9])
    assert msnb.read(fid, labelled=False).X.tolist() == [[7, 8, 9]]


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"NTBCal": "<V1.0CTOF2CalibrationConstants>"}, "cubic calibration"),
        ({"SPType": 2}, "LIFT"),
        ({"TD": 500}, "3 of its 500 points"),
        ({"ML1": 0}, "no mass calibration"),
        ({"ML1": None, "NUC1": "<1H>"}, "NMR FID"),
        ({"DW": None}, "no number for DW"),
        ({"name": "notes"}, "no 'acqu'"),
    ],
)
def test_what_would_get_wrong_masses_is_refused(tmp_path, variant, message):
    with pytest.raises(InputError, match=message):
        read_spectra(spot(tmp_path, **variant))


def test_polarities_are_not_mixed(tmp_path):
    spot(tmp_path / "x/0_A1/1/1SLin", POLARI=1)
    spot(tmp_path / "y/0_A2/1/1SLin", POLARI=0)
    with pytest.raises(InputError, match=r"polarity.*positive.*negative"):
        msnb.read(tmp_path)


@pytest.mark.parametrize(
    ("layout", "n_subjects"),
    [
        ("{c}/{c}{s}/0_A{r}/1/1SLin", 6),
        ("{c}/{c}{s}/0_A{r}_1SLin", 6),
        ("{c}/0_A{s}/{r}/1SRef", 6),
        ("{c}/export/0_A{s}/{r}/1SLin", 6),
        ("{c}/plate{s}/0_A1/{r}/1SLin", 6),
        ("{c}/plate{r}/0_A{s}/1/1SLin", 12),
        ("{c}/sample {s}{r}", 12),
    ],
)
def test_classes_and_subjects_of_each_layout(tmp_path, layout, n_subjects):
    for (code, c), s, r in product(enumerate("xy"), range(3), (1, 2)):
        spot(tmp_path / layout.format(c=c, s=s, r=r), [code, s, r])
    data = msnb.read(tmp_path)
    assert data.y.tolist() == ["xy"[int(code)] for code in data.X[:, 0]]
    subjects = data.by_subject()
    assert len(subjects.y) == n_subjects
    assert (subjects.X[:, :2] % 1 == 0).all()


def test_a_samples_spots_stay_together_when_a_sheet_gives_the_classes(tmp_path):
    for person, place in product(range(4), (1, 2)):
        spot(tmp_path / f"study/P{person}/0_A{place}/1/1SLin")
    (tmp_path / "sheet.csv").write_text("sample,class\nP0,x\nP1,y\nP2,x\nP3,y\n")
    data = msnb.read(tmp_path / "study", metadata=tmp_path / "sheet.csv")
    assert data.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
