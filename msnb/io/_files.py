"""Files, folders and archives as bytes, within the size limits. Nothing is unpacked to disk."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from gzip import GzipFile
from io import BytesIO
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TypeVar

from msnb._errors import InputError
from msnb.io._archives import follow_links, tar_members, zip_members

T = TypeVar("T")

MOST_BYTES = 8 * 2**30
MOST_FILES = 200_000
MOST_VALUES = 1_000_000_000
# Measurements pack about tenfold. Small files are exempt, since zeros pack far better.
MOST_EXPANSION, ALWAYS_ALLOWED = 200, 256 * 2**20

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive, by its path within the study."""

    path: PurePosixPath
    load: Callable[[], bytes]
    find: Callable[[PurePosixPath], "File | None"] | None = None  # another file of the study

    @classmethod
    def on_disk(cls, path: Path, root: Path | None = None) -> "File":
        root = root or path.parent

        def load() -> bytes:
            if path.is_symlink() and not path.exists():
                raise InputError(f"'{path}' is a link to a file that is gone. Mend or remove it.")
            check_size(path.name, path.stat().st_size)
            return path.read_bytes()

        def find(other: PurePosixPath) -> "File | None":
            return cls.on_disk(root / other, root) if (root / other).is_file() else None

        return cls(PurePosixPath(path.relative_to(root).as_posix()), load, find)

    def beside(self, name: str) -> "File | None":
        return self.find(self.path.with_name(name)) if self.find else None

    @property
    def _unzipped(self) -> PurePosixPath:
        return self.path.with_suffix("") if self.path.suffix.lower() == ".gz" else self.path

    @property
    def suffix(self) -> str:
        return self._unzipped.suffix.lower()

    @property
    def stem(self) -> PurePosixPath:
        return self._unzipped.with_suffix("")

    def content(self) -> bytes:
        with reading(self.path, "file"):
            content = self.load()
            if self.path.suffix.lower() == ".gz":
                packed = len(content)
                content = GzipFile(fileobj=BytesIO(content)).read(size_limit(packed) + 1)
                check_size(self.path, len(content), packed)
        if not content or content.isspace():
            raise InputError(f"'{self.path}' is empty. Export it again, or remove it.")
        return content

    def text(self) -> str:
        from bs4 import UnicodeDammit  # slow to import

        text = UnicodeDammit(self.content(), user_encodings=["utf-8", "cp1252"]).unicode_markup
        if text is None or "\0" in text:
            raise InputError(
                f"'{self.path}' is not plain text. Save it as CSV, or give it its real extension."
            )
        return text


@contextmanager
def reading(name: object, what: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into a sentence that names the file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = (str(error).splitlines() or [type(error).__name__])[0][:120]
        raise InputError(
            f"'{name}' cannot be read as a whole {what} ({cause}). Copy or export it again."
        ) from error


def size_limit(packed: int | None) -> int:
    if packed is None:
        return MOST_BYTES
    return min(MOST_BYTES, max(ALWAYS_ALLOWED, MOST_EXPANSION * packed))


def check_size(name: object, size: int, packed: int | None = None) -> None:
    if size > size_limit(packed):
        raise InputError(
            f"'{name}' holds more than {size_limit(packed) // 2**20:,} MB, the limit for a file "
            "of its size. Unpack it into a folder, or split it."
        )


def check_values(name: object, rows: int, columns: int) -> None:
    if rows * columns > MOST_VALUES:
        raise InputError(
            f"'{name}' has {rows:,} x {columns:,} values, over the limit of {MOST_VALUES:,}. "
            "Bin or trim the data first."
        )


def inflate(name: object, packed: bytes) -> bytes:
    """Unpack one zlib array of an XML file."""
    content = zlib.decompressobj().decompress(packed, size_limit(len(packed)) + 1)
    check_size(name, len(content), len(packed))
    return content


def is_collection(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(_ARCHIVES)


def list_files(path: Path) -> list[File]:
    """The visible files of a folder or archive, in order of name."""
    with reading(path.name, "folder" if path.is_dir() else "archive"):
        files = _counted(path, _folder(path, path) if path.is_dir() else _archive(path))
    return sorted(filter(_is_visible, files), key=lambda file: file.path)


def _is_visible(file: File) -> bool:
    return not any(part.startswith((".", "~$", "__MACOSX")) for part in file.path.parts)


def _folder(folder: Path, root: Path) -> Iterator[File]:
    for entry in folder.iterdir():
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            yield File.on_disk(entry, root)
        elif not folder.resolve().is_relative_to(entry.resolve()):  # else a link that loops
            yield from _folder(entry, root)


def _archive(path: Path) -> Iterator[File]:
    packed = path.stat().st_size
    check_size(path.name, packed)
    if path.suffix.lower() == ".zip":
        members = _counted(path, zip_members(path.name, open_zip(path.name, path.read_bytes())))
    else:
        with tarfile.open(path, errors="backslashreplace") as tar:
            check = partial(check_size, path.name, packed=packed)
            members = _counted(path, tar_members(tar, check))
    by_path: dict[PurePosixPath, File] = {}
    for name, load in follow_links(dict(members)):
        file = File(PurePosixPath(name), load, by_path.get)
        by_path[file.path] = file
        yield file


def _counted(path: Path, files: Iterable[T]) -> list[T]:
    listed = list(islice(files, MOST_FILES + 1))
    if len(listed) > MOST_FILES:
        raise InputError(
            f"'{path.name}' holds more than {MOST_FILES:,} files. Give the folder of one study."
        )
    return listed


def open_zip(name: object, content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(BytesIO(content))
    check_size(name, sum(entry.file_size for entry in archive.infolist()), len(content))
    return archive
