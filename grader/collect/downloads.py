"""From a platform's download to nbgrader's `submitted/` folder."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from pathlib import Path

from filelock import FileLock

from grader.collect import store
from grader.collect.attempts import sort_work
from grader.collect.filing import Filing, OnMove
from grader.collect.recognise import Catalogue
from grader.collect.senders import Sent, by_account
from grader.collect.student_ids import StudentIds
from grader.collect.uploads import Upload, digest, in_folder, in_zip, is_zip, open_zip, read_all
from grader.errors import InputError, listing
from grader.model import Student
from grader.platforms.any_sheet import read_times
from grader.platforms.labels import Account
from grader.release.assignment import Assignment
from grader.sheets.matching import match, words
from grader.sheets.times import Times

NOBODYS = "these files belong to no student"
SAMPLE = 20  # notebooks read to learn which assignment a download is about
MAJORITY = 0.75  # of the sample, which must agree on it


def file_download(
    download: Path,
    submitted: Path,
    assignments: Sequence[Assignment],
    roster: Sequence[Student] = (),
    only: str | None = None,
    times: Path | None = None,
    zone: tzinfo | None = None,
    on_move: OnMove = lambda old, new, assignment: None,
) -> list[str]:
    """File each student's work as `submitted/STUDENT/ASSIGNMENT/`, and return warnings.

    `only` is the assignment that the download is for, `times` a sheet of submission times, and
    `zone` that of times which carry none (by default, this machine's). `on_move` is told just
    before filed work moves to the id that a roster gives its student.
    """
    catalogue = Catalogue(assignments)
    here, there = download.resolve(), submitted.resolve()
    if here == there and not times:
        loose = sorted(path.name for path in here.glob("[!.]*") if path.is_file())
        return _warnings({NOBODYS: loose})
    if here.is_relative_to(there) or there.is_relative_to(here):
        raise InputError(
            f"{download} overlaps {submitted}. Keep the download in a folder of its own"
        )
    sheet = read_times(times, zone) if times else None
    with _opened(download) as uploads:
        listed = {student.id for student in roster}
        filed = {entry.name for entry in store.student_folders(submitted)}
        sent, nobodys = by_account(uploads, catalogue.assignments, listed, filed, zone)
        if not sent:
            raise InputError(
                f"{download}: cannot tell whose work this is. Keep the names that the platform "
                "gave, or put each student's files in a folder named after them"
                if nobodys
                else f"{download} holds no files"
            )
        usual = _usual(sent, catalogue)
        titles = _titles(sheet or {}, catalogue, only or usual, times)
        submitted.mkdir(parents=True, exist_ok=True)
        with FileLock(submitted / ".lock"):
            ids = StudentIds(submitted, roster, sent)
            timed = _timed(sent, ids, sheet or {}, titles)
            listing_digest = digest({upload.path: b"%d" % upload.size for upload in uploads})
            filing = Filing(submitted, catalogue, ids, only, usual, listing_digest, on_move)
            # Those who already have an id go first, so that nobody else is given it.
            for account in sorted(sent, key=lambda a: (a not in ids.listed, not ids.before(a), a)):
                filing.file(account, sent[account], timed.get(account, {}) if times else None)
    names = {account: account.name or account.key for account in sorted(sent)}
    groups = {words(student.group) for student in roster if student.group}
    strangers = (n for a, n in names.items() if a not in ids.listed and words(n) not in groups)
    return _warnings(
        {
            NOBODYS: nobodys,
            "these match nobody on the roster, or more than one": list(strangers) if roster else [],
            f"{times} has no time for": filing.untimed,
            "these have a time that cannot be read for sure. Give it with --times": filing.unclear,
            "kept the filed work, as the download's is older or another assignment's": filing.kept,
            f"left out work that is not for {only}": filing.left_out,
            "the roster gave these students new ids": filing.moved,
        }
    )


def _warnings(lists: dict[str, list[str]]) -> list[str]:
    return [f"{what}: {listing(names)}" for what, names in lists.items() if names]


@contextmanager
def _opened(download: Path) -> Iterator[list[Upload]]:
    if not download.exists():
        raise InputError(f"{download}: no such file or folder")
    if download.is_dir():
        yield list(in_folder(download))
    elif not is_zip(download.name) and "." in download.name:
        yield [Upload(download.name, download.stat().st_size, download.read_bytes)]
    else:
        try:
            archive = open_zip(download)
            uploads = in_zip(archive)
        except ValueError as error:
            raise InputError(f"{download} {error}") from None
        with archive:
            yield uploads


def _titles(
    sheet: Times, catalogue: Catalogue, expected: str, path: Path | None
) -> dict[str | None, str | None]:
    """The assignment that each title in a sheet of times means. Others' rows are ignored."""
    given = sorted({title for times in sheet.values() for title in times if title is not None})
    meant = {t: t if t in catalogue.assignments else catalogue.by_name(t) for t in given}
    found = Counter(name for name in meant.values() if name)
    if given and (not found or (expected and expected not in found) or max(found.values()) > 1):
        raise InputError(
            f"{path}: cannot tell which rows are for {expected or 'which assignment'}. Its "
            f"assignments are {listing(given)}. Call each by its name in the course"
        )
    return {None: None} | {title: name for title, name in meant.items() if name}


def _timed(
    sent: Sent, ids: StudentIds, sheet: Times, titles: dict[str | None, str | None]
) -> dict[Account, dict[str | None, datetime]]:
    """The sheet's times for each account, by assignment. None stands for any assignment."""
    ours, theirs = [], list(sheet)
    for account in sent if sheet else ():
        own, listed = account.as_student(), ids.listed.get(account, Student(""))
        # A plain sheet may call a student by the platform's number, unless that is a roster's id.
        number = own.lms_id if own.lms_id not in ids.roster else ""
        known_as = own.id, listed.id, ids.before(account) or "", f"{account.name}_{account.key}"
        has_numbers = any(student.lms_id for student in theirs[:1])
        ours.append(
            Student("", listed.name or own.name, own.lms_id * has_numbers, (*known_as, number))
        )
    return {
        account: {titles[t]: time for t, time in sheet[theirs[place]].items() if t in titles}
        for account, own, place in zip(sent, ours, match(ours, theirs), strict=False)
        # Two numbers for one student mean the worksheet of another assignment.
        if place is not None and len({own.lms_id, theirs[place].lms_id} - {""}) < 2
    }


def _usual(sent: Sent, catalogue: Catalogue) -> str:
    """The assignment that the download is about, if most of a sample agree."""
    seen = Counter[str]()
    for account in sorted(sent, key=lambda account: digest({account.key: None})):
        works = sort_work(read_all(sent[account]), catalogue)
        seen.update(work.assignment for work in works if work.chosen)
        if seen.total() >= SAMPLE:
            break
    return next((name for name, count in seen.items() if count >= MAJORITY * seen.total()), "")
