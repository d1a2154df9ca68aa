"""Whose each file in a download is, and what its name says of the attempt."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from types import ModuleType
from typing import NamedTuple

from grader.collect.uploads import (
    EMPTY_ATTEMPT,
    TIMESTAMP,
    Upload,
    folders_above,
    is_notebook,
    is_zip,
    unzipped,
    with_data,
)
from grader.errors import InputError
from grader.platforms import blackboard, brightspace, canvas, moodle
from grader.platforms.labels import Account, Label
from grader.sheets.dates import possible_orders

PLATFORMS = (moodle, blackboard, brightspace, canvas)  # from the strictest form of name
NOTEBOOK_VOTES = 1000  # a notebook says more about a folder than any number of data files
Sent = dict[Account, list[Upload]]


class Named(NamedTuple):
    """A file whose name has a platform's form."""

    platform: ModuleType
    found: re.Match[str]
    upload: Upload


def by_account(
    uploads: list[Upload],
    assignments: Collection[str],
    listed: Collection[str],
    filed: Collection[str],
    zone: tzinfo | None,
) -> tuple[Sent, list[str]]:
    """Each student's files, and the paths of files that are nobody's.

    `listed` are the ids on the roster, and `filed` those that have work already.
    """
    named, rest = _named(uploads)
    wrappers = {"", *(above for _, found, _ in named for above in folders_above(found["above"]))}
    wrappers |= _wrappers(rest, assignments, {*listed, *filed}) if not named else set()
    sent: Sent = defaultdict(list)
    nobodys = []
    tree = _nbgrader_tree(rest, assignments)
    for upload in rest:
        above = _above_student(upload, wrappers, assignments)
        if tree is not None:
            above = tree if upload.path.startswith(tree) else upload.parent
        student, _, path = upload.path.removeprefix(above).partition("/")
        if not path and is_zip(student) and tree is None:
            if inner := _inner_download(upload):
                named += inner
                continue
            student, path = student[:-4], student
        if path:
            folder = _assignment(above + path, assignments)
            sent[Account("", student, student)].append(replace(upload, path=path, folder=folder))
        elif not (named and upload.name == "index.html"):  # Brightspace's list of the files
            nobodys.append(upload.path)
    users = blackboard.accounts(_blackboard_receipts(named), assignments, listed)
    orders = possible_orders(each.found["time"] for each in named if each.platform is brightspace)
    with_files = {_attempt(n.found) for n in named if n.platform is blackboard and n.found["file"]}
    first_seen: dict[tuple[str, str], Account] = {}
    for platform, found, upload in named:
        account = users[found["key"]] if platform is blackboard else platform.account(found)
        if platform is not moodle:  # a student may change their name between attempts
            account = first_seen.setdefault((account.platform, account.key), account)
        label = _label(Named(platform, found, upload), zone, orders)
        if platform is blackboard and _attempt(found) not in with_files:
            upload, label = EMPTY_ATTEMPT, replace(label, path=EMPTY_ATTEMPT.path)
        is_work = label.path and label.path.rpartition("/")[2] != TIMESTAMP
        folder = _assignment(found["above"], assignments)
        sent[account] += [replace(upload, folder=folder, **vars(label))] if is_work else []
    return sent, nobodys


def _forms(upload: Upload) -> list[Named]:
    fits = ((platform, platform.FILE_NAME.fullmatch(upload.path)) for platform in PLATFORMS)
    return [Named(platform, found, upload) for platform, found in fits if found]


def _named(uploads: list[Upload]) -> tuple[list[Named], list[Upload]]:
    """The files that a platform named, and the rest."""
    fits = [_forms(upload) for upload in uploads]
    common = Counter(named.platform for fit in fits for named in fit)
    # A student can give a file any platform's form: trust the outermost, then the commonest.
    forms = [
        min(fit, key=lambda n: (len(n.found["above"]), -common[n.platform]), default=None)
        for fit in fits
    ]
    users, votes = defaultdict(set), Counter[str]()
    for upload, form in zip(uploads, forms, strict=True):
        weight = NOTEBOOK_VOTES if is_notebook(upload.path) else 1
        votes[form.found["above"] if form else upload.parent] += weight if form else -weight
        if form:
            users[form.found["above"]].add(form.found["key"])
    # Inside a student's plain folder, such a name is the student's own. Canvas's form is so loose
    # that `hw_1_2_final.ipynb` has it, and a whole class may use that name.
    alone = len(votes.keys() - {""}) == 1
    sure = {"", *(f for f in users if votes[f] > 0 and (alone or len(users[f]) > 1))}
    mostly = set(PLATFORMS) - {canvas} if votes.total() > 0 else set()
    forms = [f if f and (f.found["above"] in sure or f.platform in mostly) else None for f in forms]
    rest = [upload for upload, form in zip(uploads, forms, strict=True) if not form]
    return list(filter(None, forms)), rest


def _inner_download(upload: Upload) -> list[Named]:
    with suppress(ValueError):
        named, rest = _named(unzipped(with_data(upload)))
        if len({found["key"] for _, found, _ in named}) > 1 and len(named) > len(rest):
            return named
    return []


def _nbgrader_tree(uploads: list[Upload], assignments: Collection[str]) -> str | None:
    """The `submitted/` folder of a whole course."""
    for upload in uploads:
        found = re.match(r"((?:[^/]+/)*?)submitted/[^/]+/([^/]+)/", upload.path)
        if found and found[2] in assignments:
            if all(other.path.startswith(found[1]) for other in uploads if other.parent):
                return f"{found[1]}submitted/"
            break
    return None


def _wrappers(
    uploads: list[Upload], assignments: Collection[str], ids: Collection[str]
) -> set[str]:
    """The folders around the whole class, as opposed to the folder of a class of one."""
    wrappers, prefix = set(), ""
    paths = [upload.path for upload in uploads]
    while len(tops := {path.partition("/")[0] for path in paths if "/" in path}) == 1:
        top = tops.pop()
        paths = [path.removeprefix(f"{top}/") for path in paths if "/" in path]
        here = [path for path in paths if "/" not in path]
        work = [path for path in paths if is_notebook(path) or is_zip(path)] or paths
        folders = {path.partition("/")[0] for path in work if "/" in path}
        if not folders:
            wraps = sum(map(is_zip, here)) > 1 and not any(map(is_notebook, here))
        elif folders <= set(assignments):
            inner = {path.split("/")[1] for path in paths if path.count("/") > 1}
            wraps = len(inner) > 1 and all(path.count("/") > 1 for path in work)
        else:
            wraps = len(folders) > 1 or not set(here) & set(work)
        if top in ids or not wraps:
            break
        prefix += f"{top}/"
        wrappers.add(prefix)
    return wrappers


def _above_student(upload: Upload, wrappers: set[str], assignments: Collection[str]) -> str:
    above = ""
    for folder in folders_above(upload.path):
        if folder not in wrappers and folder[len(above) : -1] not in assignments:
            break
        above = folder
    return above


def _assignment(path: str, assignments: Collection[str]) -> str | None:
    return next((part for part in reversed(path.split("/")[:-1]) if part in assignments), None)


def _label(named: Named, zone: tzinfo | None, orders: Collection[str]) -> Label:
    if named.platform is brightspace:
        return brightspace.label(named.found, zone, orders)
    try:
        return named.platform.label(named.found, zone)
    except ValueError as error:
        raise InputError(f"the time in the name {named.upload.path!r}: {error}") from None


def _attempt(found: re.Match[str]) -> tuple[str, str]:
    """What the files of one attempt on Blackboard have in common with its receipt."""
    return found["key"], found["time"]


def _blackboard_receipts(named: list[Named]) -> dict[str, str]:
    receipts: dict[str, str] = {}
    for platform, found, upload in named:
        if platform is blackboard:
            text = b"" if found["file"] else with_data(upload, room=2**20).data or b""
            known = receipts.get(found["key"])
            receipts[found["key"]] = known or text.decode("utf-8-sig", errors="replace")
    return receipts
