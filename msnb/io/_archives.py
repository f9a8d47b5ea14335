"""The members of zip and tar archives, under the names that their makers saw."""

import posixpath
import stat
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath

from msnb._errors import InputError

Load = Callable[[], bytes]
Member = tuple[str, Load | str]  # a name, and its content or the name that it links to

_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800  # flags of a zip entry
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_LONGEST_CHAIN = 20


def zip_members(name: str, archive: zipfile.ZipFile) -> Iterator[Member]:
    for entry in archive.infolist():
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _METHODS:
            raise InputError(
                f"'{name}' has a password, or a compression that msnb does not read. "
                "Unpack it, and give the folder."
            )
        stored = entry.filename
        if not entry.flag_bits & _NAMED_IN_UTF8:
            stored = _zip_name(stored.encode("cp437", "replace"))
        stored = stored.replace("\\", "/")
        if stat.S_ISLNK(entry.external_attr >> 16):
            yield _tidy(stored), _target(stored, _zip_name(archive.read(entry)))
        elif not stored.endswith("/"):
            yield _tidy(stored), partial(archive.read, entry)


def tar_members(archive: tarfile.TarFile, check: Callable[[int], None]) -> Iterator[Member]:
    """`check` is told the size so far, before anything is unpacked."""
    total = 0
    for member in archive:
        total += member.size
        check(total)
        if member.issym():
            yield _tidy(member.name), _target(member.name, member.linkname)
        elif member.islnk():
            yield _tidy(member.name), _tidy(member.linkname)
        elif member.isfile() and (stream := archive.extractfile(member)):
            yield _tidy(member.name), partial(bytes, stream.read())


def follow_links(members: dict[str, Load | str]) -> Iterator[tuple[str, Load]]:
    """Every file, with each link standing for the file or folder that it points at."""
    resolved = {name: _resolve(name, members) for name in members}
    files = {name: content for name, content in resolved.items() if callable(content)}
    yield from files.items()
    in_folder: dict[str, list[str]] = {}
    if len(files) < len(members):
        for name in files:
            for folder in PurePosixPath(name).parents:
                in_folder.setdefault(str(folder), []).append(name)
    for link, target in resolved.items():
        if callable(target) or PurePosixPath(link).is_relative_to(target):  # the latter loops
            continue
        if target not in in_folder:
            yield link, partial(_dangling, link)
        for name in in_folder.get(target, []):
            yield link + name.removeprefix(target), files[name]


def _resolve(name: str, members: dict[str, Load | str]) -> Load | str:
    content = members[name]
    for _ in range(_LONGEST_CHAIN):
        if callable(content) or content not in members:
            break
        content = members[content]
    return content


def _dangling(link: str) -> bytes:
    raise InputError(
        f"'{link}' is a link to a file outside the archive. Pack the files themselves (tar -h)."
    )


def _zip_name(stored: bytes) -> str:
    """macOS writes UTF-8 without saying so. The format's own default is code page 437."""
    try:
        return stored.decode("utf-8")
    except UnicodeDecodeError:
        return stored.decode("cp437")


def _target(link: str, points_at: str) -> str:
    """A target outside the archive keeps its '..' or '/', and so matches no member."""
    folder = posixpath.dirname(_tidy(link))
    return unicodedata.normalize("NFC", posixpath.normpath(posixpath.join(folder, points_at)))


def _tidy(name: str) -> str:
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    return unicodedata.normalize("NFC", "/".join(parts))
