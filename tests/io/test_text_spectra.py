import numpy as np
import pytest

from msnb import InputError
from msnb.io import read_spectra

HEADERS = [
    "",
    "M/Z{0}Intensity\n",
    "0{0}1\n",
    "Made-up export\nPoints{0}40\nDate{0}2020-01-02\n>>>>>Begin Spectral Data<<<<<\n",
    "2026{0}12\nSample 7\n40\n",
    "# 1 2\n# 3 4\n",
]
FOOTERS = [
    "",
    "\n\n",
    ">>>>>End Spectral Data<<<<<\n",
    "\ns1{0}\nCollection Time: 1/2/2020 4:00:00 PM\n40 points\n",
    "Peak table\n2010{0}5\n2020{0}7\n2030{0}9\n",
]
# The separator, the decimal mark, the thousands mark and the quote.
DIALECTS = [
    (",", ".", "", ""), (", ", ".", "", ""), ("\t", ".", "", ""), ("  ", ".", "", ""),
    (";", ".", "", ""), (";", ",", "", ""), ("\t", ",", "", ""), (" ", ",", "", ""),
    (", ", ",", "", ""), (",", ",", "", '"'), (",", ".", "", '"'), (",", ".", ",", '"'),
    ("\t", ".", ",", ""), (";", ",", ".", ""), (";", ",", "\xa0", ""), ("|", ".", "", ""),
    (";;", ".", "", ""),
]  # fmt: skip


def read(tmp_path, text, **options):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8", newline="")
    (spectrum,) = read_spectra(tmp_path / "a.txt", **options)
    return spectrum


@pytest.mark.parametrize("dialect", DIALECTS, ids=repr)
def test_a_random_spectrum_reads_back(tmp_path, dialect):
    separator, decimal, thousands, quote = dialect
    marks = str.maketrans({".": decimal, ",": thousands})
    rng = np.random.default_rng(0)
    for _ in range(25):
        axis = 2000 + 1.25 * np.arange(40)
        intensity = rng.normal(0, 10.0 ** rng.integers(0, 7), 40).round(2)
        rows = np.column_stack([axis, intensity])[:: rng.choice([1, -1])]
        lines = [
            separator.join(f"{quote}{f'{value:,.2f}'.translate(marks)}{quote}" for value in row)
            for row in rows
        ]
        text = rng.choice(HEADERS) + "\n".join(lines) + "\n" + rng.choice(FOOTERS)
        text = text.format(separator).replace("\n", rng.choice(["\n", "\r\n", "\r"]))
        spectrum = read(tmp_path, text)
        assert spectrum.axis.tolist() == axis.tolist(), text
        assert spectrum.intensity.tolist() == intensity.tolist(), text


@pytest.mark.parametrize("damage", ["Error", "{},#REF!", "{},", "{},1,5"])
@pytest.mark.parametrize("line", [2, 3, 20, 38, 39])
def test_a_damaged_line_is_never_taken_for_a_header_or_a_footer(tmp_path, line, damage):
    lines = [f"{400 + step},{step % 7}" for step in range(40)]
    lines[line - 1] = damage.format(399 + line)
    with pytest.raises(InputError, match=f"line {line} "):
        read(tmp_path, "\n".join(lines))


@pytest.mark.parametrize("position", ["", "n/a", "#REF!", "about 400.5"])
def test_a_first_point_without_its_position_is_no_heading(tmp_path, position):
    with pytest.raises(InputError, match="line 2 "):
        read(tmp_path, f"x,y\n{position},1.5\n401.5,2.5\n402.5,3.5\n")


def test_two_spectra_in_one_file_are_refused(tmp_path):
    one = "x,y\n" + "".join(f"{400 + step},{step % 7}\n" for step in range(40))
    with pytest.raises(InputError, match="one spectrum in a file"):
        read(tmp_path, one + one)


def test_row_numbers_and_missing_values(tmp_path):
    spectrum = read(tmp_path, '"","mass","intensity"\n"1",400,NA\n"2",402,7\n"3",404,8\n')
    assert spectrum.axis.tolist() == [400, 402, 404]
    np.testing.assert_array_equal(spectrum.intensity, [np.nan, 7, 8])


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_that_could_be_either_is_asked_about(tmp_path, mark, other):
    text = f"400\t2{mark}626\n402\t980\n404\t1{mark}174\n"
    with pytest.raises(InputError, match="decimal="):
        read(tmp_path, text)
    assert read(tmp_path, text, decimal=other).intensity.tolist() == [2626, 980, 1174]
    assert read(tmp_path, text, decimal=mark).intensity.tolist() == [2.626, 980, 1.174]
