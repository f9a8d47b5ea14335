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
from pathlib import Path, PurePosixPath

from bs4 import UnicodeDammit

from msnb._errors import InputError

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

    @classmethod
    def on_disk(cls, path: Path, root: Path | None = None) -> "File":
        def load() -> bytes:
            check_size(path.name, path.stat().st_size)
            return path.read_bytes()

        return cls(PurePosixPath(path.relative_to(root or path.parent).as_posix()), load)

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
    files = []
    with reading(path.name, "folder" if path.is_dir() else "archive"):
        for count, file in enumerate(_folder(path, path) if path.is_dir() else _archive(path)):
            if count >= MOST_FILES:
                raise InputError(
                    f"'{path.name}' holds more than {MOST_FILES:,} files. "
                    "Give the folder of one study."
                )
            if not any(part.startswith((".", "~$", "__MACOSX")) for part in file.path.parts):
                files.append(file)
    return sorted(files, key=lambda file: file.path)


def _folder(folder: Path, root: Path) -> Iterator[File]:
    for entry in folder.iterdir():
        if not entry.is_dir():
            yield File.on_disk(entry, root)
        elif not folder.resolve().is_relative_to(entry.resolve()):  # else a link that loops
            yield from _folder(entry, root)


def _archive(path: Path) -> Iterable[File]:
    packed = path.stat().st_size
    check_size(path.name, packed)
    if path.suffix.lower() == ".zip":
        archive = open_zip(path.name, path.read_bytes())
        for entry in archive.infolist():
            if not entry.is_dir():
                name = PurePosixPath(entry.filename.replace("\\", "/"))
                yield File(name, partial(archive.read, entry))
        return
    total = 0
    with tarfile.open(path) as tar:
        for member in tar:
            total += member.size
            check_size(path.name, total, packed)
            if member.isfile() and (stream := tar.extractfile(member)):
                yield File(PurePosixPath(member.name), partial(bytes, stream.read()))


def open_zip(name: object, content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(BytesIO(content))
    check_size(name, sum(entry.file_size for entry in archive.infolist()), len(content))
    return archive
