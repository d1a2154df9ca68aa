"""The files in a folder or zip, read within limits and without following a link."""

import hashlib
import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from grader.notebook import MAX_BYTES
from grader.sheets.dates import read_timestamp

MAX_FILES = 200_000
MAX_TOTAL_BYTES = 100 * 2**30
MAX_RATIO = 200  # of unpacked to packed size, past the first gigabyte
MAX_DEPTH = 30
MAX_PATH = 2_000
MAX_STUDENT_FILES = 1_000
MAX_STUDENT_BYTES = 300 * 2**20
MAX_ZIP_DEPTH = 3
TIMESTAMP = "timestamp.txt"
LITTER = re.compile(r"(^|/)(\.|(__MACOSX|__pycache__|Thumbs\.db|desktop\.ini)(/|$))")


@dataclass(frozen=True)
class Upload:
    """One file. `read_all` fills in its data, or its fault."""

    path: str
    size: int
    read: Callable[[], bytes]
    data: bytes | None = None
    fault: str = ""
    folder: str | None = None  # the assignment in whose folder it lay
    time: datetime | None = None
    order: int | None = None  # the platform's count, which grows from one attempt to the next
    late: bool = False
    unclear_time: str = ""  # as the platform spelt a time that cannot be read for sure

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> str:
        """Empty, or ends with a slash."""
        return self.path.removesuffix(self.name)


EMPTY_ATTEMPT = Upload("the attempt", 0, bytes, fault="holds no file")


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def folders_above(path: str) -> Iterator[str]:
    """`a/b/c` lies in `a/` and `a/b/`."""
    return (path[: slash.end()] for slash in re.finditer("/", path))


def digest(files: Mapping[str, bytes | None]) -> str:
    parts = sorted((path, hashlib.sha256(data or b"").digest()) for path, data in files.items())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def in_folder(folder: str | Path, prefix: str = "") -> Iterator[Upload]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Upload(
            prefix.rstrip("/") or "the folder", 0, bytes, fault=f"cannot be read ({error.strerror})"
        )
        return
    for entry in entries:
        if not LITTER.search(entry.name):
            yield from in_entry(entry, prefix)


def in_entry(entry: os.DirEntry[str], prefix: str = "") -> Iterator[Upload]:
    path = prefix + _composed(entry.name)
    if entry.is_file(follow_symlinks=False):
        yield Upload(path, entry.stat().st_size, partial(_read_file, entry.path))
    elif not entry.is_dir(follow_symlinks=False):
        yield Upload(path, 0, bytes, fault="is a link or a special file, which is never opened")
    elif path.count("/") >= MAX_DEPTH:
        yield Upload(path, 0, bytes, fault=f"lies more than {MAX_DEPTH} folders deep")
    else:
        yield from in_folder(entry.path, f"{path}/")


def in_zip(archive: zipfile.ZipFile) -> list[Upload]:
    """A ValueError says why the zip as a whole is refused."""
    members = archive.infolist()
    if len(members) > MAX_FILES:
        raise ValueError(f"holds more than {MAX_FILES:,} files")
    if sum(member.file_size for member in members) > MAX_TOTAL_BYTES:
        raise ValueError(f"unpacks to more than {MAX_TOTAL_BYTES // 2**30} GB")
    wanted = [member for member in members if member.file_size <= MAX_BYTES]
    packed = sum(member.compress_size for member in wanted)
    if sum(member.file_size for member in wanted) > max(2**30, MAX_RATIO * packed):
        raise ValueError(f"unpacks to more than {MAX_RATIO} times its size")
    return [
        Upload(path, member.file_size, partial(_read_member, archive, member))
        for member in members
        if (path := _member_path(member)) and not path.endswith("/") and not LITTER.search(path)
    ]


def read_all(uploads: Iterable[Upload]) -> list[Upload]:
    """One student's files with their data, and with any zips of notebooks opened."""
    loaded: list[Upload] = []
    room = MAX_STUDENT_BYTES
    waiting = [(upload, 0) for upload in sorted(uploads, key=_priority, reverse=True)]
    for _ in range(MAX_STUDENT_FILES):
        if not waiting:
            break
        upload, depth = waiting.pop()
        upload = with_data(upload, room)
        room -= len(upload.data or b"")
        try:
            inside = unzipped(upload, depth)
        except ValueError as error:
            inside = []
            upload = replace(upload, fault=str(error), data=None if depth else upload.data)
        if any(is_notebook(file.path) or is_zip(file.path) for file in inside):
            waiting += [(file, depth + 1) for file in inside if file.name != TIMESTAMP]
            waiting.sort(key=lambda pair: _priority(pair[0]), reverse=True)
        else:
            loaded.append(upload)
    if waiting:
        fault = f"and {len(waiting) - 1:,} more are past the limit of {MAX_STUDENT_FILES:,} files"
        loaded.append(replace(waiting[-1][0], fault=fault))
    return loaded


def unzipped(upload: Upload, depth: int = 0) -> list[Upload]:
    """What a loaded zip holds, as if it were a folder. A ValueError says why it is refused."""
    if not is_zip(upload.path) or upload.data is None:
        return []
    if depth >= MAX_ZIP_DEPTH:
        raise ValueError(f"is nested more than {MAX_ZIP_DEPTH} zips deep")
    return [
        replace(upload, path=f"{upload.path[:-4]}/{f.path}", size=f.size, read=f.read, data=None)
        for f in in_zip(open_zip(io.BytesIO(upload.data)))
    ]


def open_zip(source: Path | io.BytesIO) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise ValueError("is not a readable zip, perhaps cut short") from None


def stamped(uploads: Iterable[Upload]) -> list[Upload]:
    """The files, each with the time of the nearest of nbgrader's timestamps above it."""
    files, times = [], {}
    for upload in uploads:
        if upload.name != TIMESTAMP:
            files.append(upload)
            continue
        try:
            times[upload.parent] = read_timestamp(with_data(upload, 200).data or b"")
        except ValueError as error:
            files.append(replace(upload, fault=f"gives no time: {error}"))
    for parent in sorted(times):
        time = times[parent]
        files = [replace(f, time=time) if f.path.startswith(parent) else f for f in files]
    return files


def _priority(upload: Upload) -> tuple[bool, bool, int, str]:
    path = upload.path
    return not is_notebook(path), not is_zip(path), path.count("/"), path


def with_data(upload: Upload, room: int = MAX_BYTES) -> Upload:
    if upload.fault or upload.data is not None:
        return upload
    if upload.size > MAX_BYTES:
        return replace(upload, fault=f"is larger than {MAX_BYTES // 2**20} MB")
    if upload.size > room:
        return replace(upload, fault=f"is past the limit of {MAX_STUDENT_BYTES // 2**20} MB in all")
    try:
        return replace(upload, data=upload.read())
    except Exception as error:  # each of a zip's decompressors has errors of its own
        return replace(upload, fault=f"cannot be read ({getattr(error, 'strerror', 0) or error})")


def _read_file(path: str) -> bytes:
    return Path(path).read_bytes()


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & 1:
        raise ValueError("it needs a password")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by an unusual method")  # whose output has no bound
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _member_path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS writes UTF-8 and does not say so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    name = _composed(name.replace("\\", "/"))
    if re.search(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)", name):
        raise ValueError(f"holds {name!r}, a path that leads out of it")
    if stat.S_ISLNK(member.external_attr >> 16):
        raise ValueError(f"holds {name!r}, which is a link")
    if name.count("/") > MAX_DEPTH:
        raise ValueError(f"holds folders nested more than {MAX_DEPTH} deep")
    if len(name) > MAX_PATH:
        raise ValueError(f"holds a path of more than {MAX_PATH:,} characters")
    return re.sub(r"(^|(?<=/))(\.?/)+", "", name)


def _composed(name: str) -> str:
    """With accents spelt one way, and a stand-in for each byte that is no text."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
