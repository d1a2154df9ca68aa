"""Which files a submission can reach, enforced by Linux's Landlock. See landlock(7)."""

import contextlib
import ctypes
import functools
import importlib.util
import os
import stat
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.limits import Sandbox

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, LIST, TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
GUARDS_TRUNCATION = 3  # the version of Linux 6.2. Before it, seccomp has to.
EVERYTHING = (1 << 15) - 1
READ = EXECUTE | READ_FILE | LIST
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE

PREFIX_PARTS = ("bin", "lib", "lib64", "share", "pyvenv.cfg")
# People keep their own files in /usr/local/share, and nbgrader its exchange.
LOCAL_SHARE = Path("/usr/local/share")
SYSTEM = (
    *(f"{LOCAL_SHARE}/{name}" for name in ("fonts", "nltk_data", "jupyter/kernels")),
    *("/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/etc/os-release"),
    *("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/timezone", "/etc/matplotlibrc"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
    *("/dev/random", "/dev/urandom", "/dev/zero"),
)


@functools.cache
def libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def syscall(number: int, *args: int | bytes | None) -> int:
    values = (ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in (number, *args))
    if (result := libc().syscall(*values)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def version() -> int:
    return syscall(CREATE_RULESET, None, 0, 1)


def library_trees(*prefixes: str) -> list[Path]:
    """Where the programs and libraries under these prefixes are."""
    trees = (Path(prefix, part) for prefix in prefixes for part in PREFIX_PARTS)
    return [tree for tree in trees if tree != LOCAL_SHARE]


class View:
    """The libraries and system files, to read, and one scratch folder, to write.

    Landlock can only allow whole trees, so hiding one package means allowing each of its
    hundreds of neighbours. That layer is built once. A small second layer, built for each
    process, narrows the scratch area to its own folder, and /proc to its own entry.
    """

    def __init__(self, sandbox: Sandbox, readable: list[str], area: Path, version: int) -> None:
        self.known = (1 << (12 + min(version, GUARDS_TRUNCATION))) - 1  # the rights it can guard
        libraries = [Path(p) for p in (*sys.path, *readable) if Path(p).name.endswith("-packages")]
        trees = library_trees(sys.prefix, sys.base_prefix, "/", "/usr", "/usr/local")
        trees += map(Path, readable)
        roots = [*trees, *libraries, *map(Path, (*SYSTEM, *sandbox.shared_paths))]
        self.roots = {root.resolve() for root in roots if root.exists()}
        hidden = {Path(path).resolve() for path in sandbox.hidden_paths}
        for package in sandbox.hidden_packages:
            spec = importlib.util.find_spec(package)
            copies = [c for tree in trees for c in tree.glob(f"python*/*-packages/{package}")]
            copies += map(Path, spec and spec.submodule_search_locations or ())
            hidden |= {copy.resolve() for copy in copies}
        seen: set[Path] = set()
        rules = [rule for root in self.roots for rule in _around(root, hidden, seen)]
        rules += [(folder, LIST) for folder in libraries if folder.exists()]  # for `import`
        wide = {_widened(root, area.resolve(), Path("/proc")) for root in self.roots}
        self.inner = [(str(root), READ) for root in (*wide, "/proc/self")]
        self.outer = self._ruleset([*rules, (Path("/proc"), READ), (area, EVERYTHING)])

    def enter(self, scratch: str) -> None:
        """The large layer comes last, since Linux copies every earlier one."""
        for ruleset in (self._ruleset([*self.inner, (scratch, EVERYTHING)]), self.outer):
            syscall(RESTRICT_SELF, ruleset, 0)
            os.close(ruleset)

    def _ruleset(self, rules: Iterable[tuple[Path | str, int]]) -> int:
        ruleset = syscall(CREATE_RULESET, struct.pack("Q", self.known), 8, 0)
        for path, rights in [*rules, (os.devnull, FILE_RIGHTS)]:
            with contextlib.suppress(FileNotFoundError):  # it has gone since it was listed
                opened = os.open(path, os.O_PATH)
                allowed = rights if stat.S_ISDIR(os.fstat(opened).st_mode) else rights & FILE_RIGHTS
                syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed & self.known, opened), 0)
                os.close(opened)
        return ruleset


def _widened(path: Path, *narrowed: Path) -> Path:
    """The largest tree around the path that holds none of these. Fewer rules are sooner made."""
    for tree in reversed(path.parents):
        if not any(other.is_relative_to(tree) or tree.is_relative_to(other) for other in narrowed):
            return tree
    return path


def _around(path: Path, hidden: set[Path], seen: set[Path]) -> Iterator[tuple[Path, int]]:
    """Rules that allow reading a tree but for the hidden paths in it."""
    if path in hidden or path in seen:
        return
    seen.add(path)
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path, READ
        return
    for child in path.iterdir():
        if not child.is_symlink():  # what a link leads to is allowed or not on its own account
            yield from _around(child, hidden, seen)
