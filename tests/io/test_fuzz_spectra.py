"""Damaged spectra and archives give an InputError or a study, and quickly."""

import os
import random
import tarfile
import time
import zipfile
from base64 import b64encode
from contextlib import suppress

import numpy as np
import pytest

import msnb

ROUNDS = int(os.environ.get("MSNB_FUZZ_ROUNDS", 100))
PIECES = [
    *(bytes([byte]) for byte in b"\n\r\0,;.-+?%Eesz#=<>\" \t\xff"),
    b"##END=", b"##TITLE=", b"999999999999", b"1e999", b"nan", b"inf", b"0", b"9" * 5000,
]  # fmt: skip


def encoded(dtype, *values):
    return b64encode(np.array(values, dtype).tobytes()).decode()


def array(name, term, binary):
    terms = f'<cvParam name="{name} array"/><cvParam name="{term}"/>'
    return f"<binaryDataArray>{terms}<binary>{binary}</binary></binaryDataArray>"


FILES = {
    "a.txt": "m/z;counts\n" + "".join(f"{400 + i},5;1.{i:03}\n" for i in range(12)) + "End\n",
    "a.csv": "m/z,counts\n" + "".join(f"{400 + i + 9 * (i > 5)},{i % 5}\n" for i in range(12)),
    "a.jdx": "##TITLE=a\n##FIRSTX=4\n##LASTX=8\n##NPOINTS=15\n##YFACTOR=2\n##XYDATA=(X++(Y..Y))\n"
    "4A00%S2J0K0\n8A30\n##END=\n##TITLE=b\n##NTUPLES=S\n##SYMBOL=X,R\n##VAR_DIM=2,2\n"
    "##DATA TABLE=(XR..XR), XYDATA\n4,5;8,7\n##END=",
    "a.mzML": '<mzML><spectrum><cvParam name="ms level" value="1"/>'
    + array("m/z", "32-bit float", encoded("<f4", 1, 2, 3, 9, 10))
    + array("intensity", "MS-Numpress positive integer compression", "cXJzdHU=")
    + "</spectrum></mzML>",
    "a.mzXML": f'<mzXML><scan msLevel="1" startMz="1" endMz="20"><peaks precision="32">'
    f"{encoded('>f4', 1, 5, 2, 6, 3, 7, 9, 8, 10, 9)}</peaks></scan></mzXML>",
    "acqu": "##$TD= 3\n##$BYTORDA= 0\n##$DELAY= 9000\n##$DW= 2\n##$ML1= 1e6\n##$ML2= 1\n##$ML3= 0\n"
    "##$HPClUse= yes\n##$HPClBLo= 1\n##$HPClBHi= 99\n##$HPCStr= <VectorDouble 2 0.1 0.01 c2>\n",
}


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 1, 1, 1, 4, 40, 4000])
        same_length = rng.randbytes(len(content[start:stop]))
        content[start:stop] = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), same_length])
    return content


def pack(path):
    (spectrum := path.with_name("b.csv")).write_text(FILES["a.csv"])
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(spectrum, "x/b.csv")
    else:
        with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
            archive.add(spectrum, "x/b.csv")
    return path.read_bytes()[:2048]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*FILES, "a.zip", "a.tar"])
def test_only_an_input_error_comes_out(tmp_path, name):
    path = tmp_path / name
    whole = FILES[name].encode() if name in FILES else pack(path)
    if name == "acqu":
        (tmp_path / "fid").write_bytes(bytes(range(12)))
    elif name in FILES:
        (tmp_path / f"whole {name}").write_bytes(whole)
    path.write_bytes(whole)
    source = tmp_path if name in FILES else path
    assert msnb.read(source, labelled=False).X.any()
    rng = random.Random(0)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(whole, rng))
        start = time.process_time()
        with suppress(msnb.InputError):
            msnb.read(source, labelled=False)
        assert time.process_time() - start < 1
