from itertools import groupby

import numpy as np
import pytest

import msnb
from msnb import InputError
from msnb.io import read_spectra


def jcamp(table, n_points, form="XYDATA=(X++(Y..Y))", **changes):
    labels = {"XUNITS": "1/CM", "FIRSTX": 400, "LASTX": 399 + n_points, "NPOINTS": n_points}
    header = "".join(f"##{label}= {value}\n" for label, value in (labels | changes).items())
    return f"##TITLE=made up\n{header}##{form}\n{table}\n##END=\n"


def read(tmp_path, text):
    (tmp_path / "a.jdx").write_text(text, newline="")
    return read_spectra(tmp_path / "a.jdx")


def lettered(number, positive, negative=""):
    first, *rest = str(abs(number))
    return (negative if number < 0 else positive)[int(first)] + "".join(rest)


def encode(values, form, width):
    """The standard's forms, written apart from the reader."""
    lines = []
    for start in range(0, len(values), width):
        part = values[start : start + width + form.startswith("dif")]
        items = [lettered(value, "@ABCDEFGHI", "@abcdefghi") for value in part]
        if form.startswith("dif"):
            items[1:] = [lettered(step, "%JKLMNOPQR", "%jklmnopqr") for step in np.diff(part)]
        if form.endswith("dup"):
            counts = [(item, len(list(run))) for item, run in groupby(items)]
            items = [item + (lettered(n, " STUVWXYZs") if n > 1 else "") for item, n in counts]
        plain = {"affn": " {}", "commas": ",{}", "pac": "{:+}", "exponents": " {:.8E}"}.get(form)
        lines.append(f"{400 + start}" + "".join(map(plain.format, part) if plain else items))
    if form.startswith("dif") and len(part) > 1:
        lines.append(f"{399 + len(values)}" + lettered(values[-1], "@ABCDEFGHI", "@abcdefghi"))
    return "\n".join(lines)


@pytest.mark.parametrize(
    "form", ["affn", "commas", "pac", "exponents", "sqz", "sqzdup", "dif", "difdup"]
)
def test_random_spectra_read_back(tmp_path, form):
    rng = np.random.default_rng(0)
    for _ in range(40):
        steps = rng.integers(-(size := 10 ** rng.integers(5)), size, 12)
        values = np.cumsum(steps.repeat(rng.integers(1, 25, 12)) * rng.integers(2)) + steps[0]
        text = jcamp(encode(values, form, rng.integers(2, 60)), len(values), YFACTOR=0.5)
        for old, new in [
            ("\n", " $$ 5 A\n"),
            ("##", " ##"),
            ("NPOINTS", "n_points "),
            ("\n", "\r"),
        ]:
            text = text.replace(old, new) if rng.integers(2) else text
        (spectrum,) = read(tmp_path, text)
        assert spectrum.intensity.tolist() == (values / 2).tolist(), text
        assert spectrum.axis == pytest.approx(400 + np.arange(len(values)))


@pytest.mark.parametrize(
    ("table", "form", "expected"),
    [
        ("400 1,5 ? 3,5", "XYDATA=(X++(Y..Y))", [1.5, np.nan, 3.5]),
        ("400E1e2E3", "XYDATA=(X++(Y..Y))", [51, -52, 53]),
        ("400AJ\n402G", "XYDATA=(X++(Y..Y))", [1, 2, 7]),
        ("400,0, 1,5\n401,0, 2,5\n402,0, 3", "XYPOINTS=(XY..XY)", [1.5, 2.5, 3]),
        ("400,1 401,2;402,3", "PEAK TABLE=(XY..XY)", [1, 2, 3]),
        ("400,1,9 401,2,9 402,3,9", "PEAK TABLE=(XYW..XYW)", [1, 2, 3]),
    ],
)
def test_other_ways_to_write_a_table(tmp_path, table, form, expected):
    (spectrum,) = read(tmp_path, jcamp(table, 3, form))
    assert spectrum.axis.tolist() == [400, 401, 402]
    np.testing.assert_array_equal(spectrum.intensity, expected)
    assert (spectrum.kind == "table") == ("PEAK" in form)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (jcamp("400AJJ\n402DJ\n403E", 4), "ends in 3, and the next gives that value as 4"),
        (jcamp("400 1 2 3", 4), "declares 4 points.*holds 3"),
        (jcamp("400 1\n402 3\n401 2", 3), "out of order"),
        (jcamp("400As999999999999", 4), "more points than the 4"),
        (jcamp("400As99999999", 900_000_000), "the limit"),
        (jcamp("400 1 * 3", 3), "'\\*' among its numbers"),
        (jcamp("400 1 2 3", 3, FIRSTX=""), "no number for ##FIRSTX"),
        (jcamp("400 1 2 3", 3) + "##TITLE=next\n", "cut short"),
        ("400 1\n401 2\n", "not JCAMP-DX"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"a.jdx.*{message}"):
        read(tmp_path, text)


def test_a_link_block_gives_its_spectra_and_not_their_peak_tables(tmp_path):
    blocks = jcamp("400 1 2", 2) + jcamp("401,2", 1, "PEAK TABLE=(XY..XY)") + jcamp("400 3 4", 2)
    spectra = read(tmp_path, f"##TITLE=all\n##DATA TYPE=LINK\n##BLOCKS=3\n{blocks}##END=\n")
    assert [each.intensity.tolist() for each in spectra] == [[1, 2], [3, 4]]


def test_units_must_agree_but_may_be_spelt_differently(tmp_path):
    (tmp_path / "a.jdx").write_text(jcamp("400 1 2", 2, YUNITS="ABSORBANCE"))
    (tmp_path / "b.jdx").write_text(jcamp("400 3 4", 2, XUNITS="cm-1", YUNITS="Abs"))
    assert msnb.read(tmp_path, labelled=False).X.tolist() == [[1, 2], [3, 4]]
    (tmp_path / "c.jdx").write_text(jcamp("400 3 4", 2, XUNITS="NANOMETERS"))
    with pytest.raises(InputError, match=r"XUNITS.*'a' is 1/cm.*'c' is nm"):
        msnb.read(tmp_path, labelled=False)


def test_transmittance_as_a_fraction_and_in_percent_is_not_mixed(tmp_path):
    for name, factor in [("a", 0.01), ("b", 1)]:
        text = jcamp("400 90 20", 2, YUNITS="TRANSMITTANCE", YFACTOR=factor)
        (tmp_path / f"{name}.jdx").write_text(text)
    with pytest.raises(InputError, match="'b' is percent transmittance"):
        msnb.read(tmp_path, labelled=False)


def test_the_header_shows_decimal_commas_where_no_count_does(tmp_path):
    text = jcamp("400,5 1,5\n401,5 2,5", 2, "XYPOINTS=(XY..XY)", FIRSTX="400,5")
    (spectrum,) = read(tmp_path, text.replace("##NPOINTS", "##$NPOINTS"))
    assert (spectrum.axis.tolist(), spectrum.intensity.tolist()) == ([400.5, 401.5], [1.5, 2.5])
