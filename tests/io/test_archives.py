import io
import stat
import tarfile
import unicodedata
import zipfile

import pytest

import msnb
from msnb import InputError


def spectrum(height):
    return "".join(f"{400 + step},{height}\n" for step in range(6)).encode()


def tar(path, files, symbolic=(), hard=()):
    with tarfile.open(path, "w:gz") as archive:
        for kind, links in [(tarfile.SYMTYPE, symbolic), (tarfile.LNKTYPE, hard)]:
            for name, target in links:
                member = tarfile.TarInfo(name)
                member.type, member.linkname = kind, target
                archive.addfile(member)
        for name, height in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(spectrum(height))
            archive.addfile(member, io.BytesIO(spectrum(height)))
    return path


def heights(data):
    return dict(zip(data.samples.index, zip(data.y, data.X[:, 0], strict=True), strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_with_no_declared_encoding(tmp_path, encoding):
    form = "NFD" if encoding == "utf-8" else "NFC"
    name = unicodedata.normalize(form, "contrôle").encode(encoding)
    placeholder = "#" * len(name)
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.writestr(f"{placeholder}/a.csv", spectrum(1))
        archive.writestr(f"__MACOSX/{placeholder}/._a.csv", b"\0\5")
        archive.writestr("tumour\\b.csv", spectrum(2))
    content = (tmp_path / "study.zip").read_bytes()
    (tmp_path / "study.zip").write_bytes(content.replace(placeholder.encode(), name))
    assert heights(msnb.read(tmp_path / "study.zip")) == {"a": ("contrôle", 1), "b": ("tumour", 2)}


def test_links_in_a_tar_stand_for_their_files(tmp_path):
    path = tar(
        tmp_path / "study.tar.gz",
        {"./x/a.csv": 1, "./.store/b.csv": 2, "./.store/many/e.csv": 3},
        symbolic=[
            ("./y/b.csv", "../.store/b.csv"),
            ("./y/d.csv", "b.csv"),
            ("./z", ".store/many"),
            ("./x/loop", ".."),
        ],
        hard=[("./x/c.csv", "./x/a.csv")],
    )
    expected = {"a": ("x", 1), "c": ("x", 1), "b": ("y", 2), "d": ("y", 2), "e": ("z", 3)}
    assert heights(msnb.read(path)) == expected


def test_links_in_a_zip_do_too(tmp_path):
    link = zipfile.ZipInfo("y/b.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.writestr("x/a.txt", spectrum(1))
        archive.writestr(link, "../x/a.txt")
    assert heights(msnb.read(tmp_path / "study.zip")) == {"a": ("x", 1), "b": ("y", 1)}


@pytest.mark.parametrize("target", ["{}/outside.csv", "../../outside.csv", "c.csv"])
def test_a_link_to_nothing_in_the_archive_is_named(tmp_path, target):
    (tmp_path / "outside.csv").write_bytes(spectrum(9))
    links = [("y/b.csv", target.format(tmp_path)), ("y/c.csv", "b.csv")]
    with pytest.raises(InputError, match=r"y/b.csv.*link"):
        msnb.read(tar(tmp_path / "study.tar.gz", {"x/a.csv": 1}, links))


def test_an_archive_made_from_another_folder(tmp_path):
    path = tar(tmp_path / "study.tar.gz", {"../study/x/a.csv": 1, "../study/y/b.csv": 2})
    assert heights(msnb.read(path)) == {"a": ("x", 1), "b": ("y", 2)}


def test_a_password_is_not_called_damage(tmp_path):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.writestr("x/a.csv", spectrum(1))
        archive.infolist()[0].flag_bits |= 1
    with pytest.raises(InputError, match="password"):
        msnb.read(tmp_path / "study.zip")
