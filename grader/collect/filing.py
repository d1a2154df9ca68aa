"""Filing one account's uploads in `submitted/`, and deciding whether they replace what is there."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from grader.collect import store
from grader.collect.attempts import Attempt, Work, sort_work
from grader.collect.recognise import Catalogue, file_name
from grader.collect.store import Receipt
from grader.collect.student_ids import StudentIds
from grader.collect.uploads import (
    EMPTY_ATTEMPT,
    TIMESTAMP,
    Upload,
    digest,
    in_folder,
    is_notebook,
    read_all,
    stamped,
)
from grader.findings import WITHOUT_TIME, Finding, Kind, distinct
from grader.model import Student
from grader.platforms.labels import Account

OnMove = Callable[[str, str, str], object]  # told the old id, the new id and the assignment
# What was found by comparing with earlier work. Filing the same files again must not clear it.
ABOUT_EARLIER_WORK = (Kind.EARLIER_WAS_FULLER, Kind.EARLIER_CAME_AGAIN, Kind.REPLACED_MAY_BE_LATER)
ABOUT_CHOICE = (*ABOUT_EARLIER_WORK, Kind.TOOK_FULLEST, Kind.TOOK_ONE_OF_SEVERAL, Kind.RENAMED)


@dataclass
class Filing:
    submitted: Path
    catalogue: Catalogue
    ids: StudentIds
    only: str | None
    usual: str  # the assignment that most of the download is for
    download: str  # tells this download from others
    on_move: OnMove
    # What the teacher is warned of.
    kept: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    untimed: list[str] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def file(
        self, account: Account, uploads: list[Upload], times: dict[str | None, datetime] | None
    ) -> None:
        """`times` are the account's in a sheet of times, by assignment, if a sheet was given."""
        uploads = read_all(stamped(uploads or [EMPTY_ATTEMPT]))
        # A platform's download is for one assignment, which most of the class handed in.
        meant = self.only or (self.usual if account.platform else "") or None
        works = sort_work(uploads, self.catalogue, meant, self.usual)
        student = self.ids.student(account, [w.assignment for w in works if not w.astray])
        home = self.submitted / student.id
        if former := self.ids.former(account, student):
            self._move(self.submitted / former, home, account)
        for work in works:
            if self.only and work.assignment not in (self.only, "") and not work.astray:
                self.left_out.append(f"{student.id}/{work.assignment}")
                continue
            files = store.storable(work.contents, list(map(file_name, work.chosen)))
            receipt = self._receipt(work, account, student, digest(files))
            if (account.key, receipt.digest) in self.ids.moved_by_hand:
                continue
            from_sheet = None
            if times is not None and not work.time:
                from_sheet = times.get(work.assignment) or times.get(meant) or times.get(None)
                if not from_sheet:
                    self.untimed.append(account.name or account.key)
                    receipt.findings.append(Kind.NO_TIME_IN_SHEET.of())
            unclear = sorted({upload.unclear_time for upload in work.uploads} - {""})
            if unclear and not from_sheet:
                receipt.findings.append(Kind.UNCLEAR_TIME.of(spelt=unclear))
            folder = home / (work.assignment or store.UNMATCHED)
            self._file_work(folder, work, files, receipt, from_sheet)
            if unclear and _has_unclear_time(store.receipt_or_blank(folder)):
                self.unclear.append(account.name)
        if all(work.assignment for work in works):
            _clear_unmatched(home / store.UNMATCHED, uploads)

    def _receipt(self, work: Work, account: Account, student: Student, digest: str) -> Receipt:
        numbered_for_another = work.astray and work.chosen and account.platform == "moodle"
        return Receipt(
            platform=account.platform,
            key=account.key,
            sent_as=account.name,
            name=student.name,
            lms_id="" if numbered_for_another else student.lms_id,
            digest=digest,
            originals={name: attempt.upload.path for name, attempt in work.chosen.items()},
            time=work.time.isoformat() if work.time else "",
            order=max((upload.order for upload in work.uploads if upload.order), default=None),
            attachment=next(
                (upload.order for upload in work.counted if is_notebook(upload.path)), None
            ),
            late=work.late,
            astray=work.astray,
            filed_as=student.id,
            download=self.download,
            findings=self.ids.doubts(account, student) + work.findings,
        )

    def _file_work(
        self,
        folder: Path,
        work: Work,
        files: dict[str, bytes],
        named: Receipt,
        from_sheet: datetime | None,
    ) -> None:
        """`named` holds what the download itself says. A sheet cannot show which bytes it times."""
        new = replace(named, time=from_sheet.isoformat()) if from_sheet else named
        if not folder.is_dir() or folder.is_symlink():
            _put(folder, work, files, new)
            return
        filed = stamped(replace(upload, folder=work.assignment) for upload in in_folder(folder))
        time = max((upload.time for upload in filed if upload.time), default=None)
        old = store.receipt_or_blank(folder)
        place = f"{folder.parent.name}/{folder.name}"
        if old.digest == new.digest and (filed or not files):
            if from_sheet or _order(named, old, time) >= 0:
                _amend(folder, new, old)
            return
        if new.astray != old.astray:
            order = -1 if new.astray and filed else 1
        else:
            order = _order(named, old, time)
        earlier = None if order > 0 else _replaced_before(folder, files, new)
        if earlier and not order and earlier.download != new.download:
            _add_findings(folder, old, [Kind.EARLIER_CAME_AGAIN.of()])  # they may have gone back
        order = order or _order(new, old, time)
        if earlier or order < 0:
            self.kept.append(place)
            if not (earlier or new.astray) and (lost := _losses([work], self._works(filed))):
                store.shelve(folder, files, new)
                _add_findings(folder, old, lost)
            return
        found = new.findings + _losses(self._works(filed), [work])
        if not order and (_has_unclear_time(new) or _has_unclear_time(old)):
            found.append(Kind.REPLACED_MAY_BE_LATER.of())
        if time and not new.time:  # it came no sooner, so it must not escape that late penalty
            new = replace(new, time=time.isoformat())
            found.append(Kind.TIME_OF_EARLIER_ATTEMPT.of())
        _put(folder, work, files, replace(new, findings=found))

    def _works(self, filed: list[Upload]) -> list[Work]:
        return sort_work(read_all(filed), self.catalogue)

    def _move(self, old: Path, new: Path, account: Account) -> None:
        """Take along what was filed under an id that the roster has since replaced."""
        self.moved.append(f"{old.name} is now {new.name}")
        for name, folder in store.work_folders(old).items():
            if store.receipt_or_blank(folder).platform == account.platform:
                self.on_move(old.name, new.name, name)
                store.move(folder, new / name)


def _losses(earlier: list[Work], later: list[Work]) -> list[Finding]:
    """A finding for each notebook that had more answers in the earlier work."""
    answered = {(w.assignment, name): a.answered for w in later for name, a in w.chosen.items()}
    return [
        Kind.EARLIER_WAS_FULLER.of(notebook=name)
        for work in earlier
        for name, attempt in work.chosen.items()
        if attempt.answered > answered.get((work.assignment, name), 0)
    ]


def _has_unclear_time(receipt: Receipt) -> bool:
    return any(finding.kind is Kind.UNCLEAR_TIME for finding in receipt.findings)


def _add_findings(folder: Path, receipt: Receipt, findings: list[Finding]) -> None:
    store.amend(folder, replace(receipt, findings=distinct([*receipt.findings, *findings])))


def _put(folder: Path, work: Work, files: dict[str, bytes], receipt: Receipt) -> None:
    """File the work, and shelve its rivals first."""
    for rival in work.rivals:
        own, its_receipt = as_chosen(rival, files, receipt)
        store.shelve(folder, own, its_receipt)
    store.put(folder, files, receipt)


def as_chosen(
    rival: Attempt, files: dict[str, bytes], receipt: Receipt
) -> tuple[dict[str, bytes], Receipt]:
    """The files and the receipt that the work would have with this attempt as the chosen one."""
    name, upload = rival.known.master.name, rival.upload
    own = files | {file_name(name): upload.data or b""}
    return own, replace(
        receipt,
        digest=digest(own),
        originals=receipt.originals | {name: upload.path},
        time=upload.time.isoformat() if upload.time else receipt.time,
        attachment=upload.order,
        findings=[finding for finding in receipt.findings if finding.kind not in ABOUT_CHOICE],
    )


def with_notebook(
    attempt: Attempt, files: dict[str, bytes], receipt: Receipt
) -> tuple[dict[str, bytes], Receipt]:
    """The same for a notebook that the work lacks. The later of the two times counts."""
    own, chosen = as_chosen(attempt, files, receipt)
    absent = Kind.NOTEBOOK_ABSENT.of(path=file_name(attempt.known.master.name))
    return own, replace(
        chosen,
        time=max(receipt.time, chosen.time),
        attachment=receipt.attachment,
        findings=[finding for finding in chosen.findings if finding != absent],
    )


def _order(new: Receipt, old: Receipt, filed_time: datetime | None) -> int:
    """1 if the new work is known to be later than the filed work, -1 if earlier, and else 0."""
    if new.order and old.order and new.platform == old.platform:
        return (new.order > old.order) - (new.order < old.order)
    if new.time and filed_time:
        time = datetime.fromisoformat(new.time)
        return (time > filed_time) - (time < filed_time)
    return 0


def _amend(folder: Path, new: Receipt, old: Receipt) -> None:
    """The same files have come again, perhaps with a time or a roster's name."""
    if old.platform and not new.platform:  # with less known of them
        return
    found = new.findings + [f for f in old.findings if f.kind in ABOUT_EARLIER_WORK]
    if old.time and not new.time:
        found = [finding for finding in found if finding.kind not in WITHOUT_TIME]
        was_resent = (new.order or 0) > (old.order or 0)
        if was_resent or any(f.kind is Kind.TIME_OF_EARLIER_ATTEMPT for f in old.findings):
            found.append(Kind.TIME_OF_EARLIER_ATTEMPT.of())
    elif not new.time:
        found += [finding for finding in old.findings if finding.kind is Kind.NO_TIME_IN_SHEET]
    new = replace(new, time=new.time or old.time, name=new.name or old.name)
    new = replace(new, download=old.download or new.download, findings=distinct(found))
    if new != old:
        store.amend(folder, new)


def _replaced_before(folder: Path, files: dict[str, bytes], new: Receipt) -> Receipt | None:
    """The receipt of an earlier version of this folder that had the same files, if one did."""
    for earlier in store.retired(folder):
        receipt = store.receipt_or_blank(earlier)
        if receipt.digest == new.digest or _contents(earlier) == set(files.values()):
            return receipt if receipt.download else replace(receipt, download=new.download)
    return None


def _contents(folder: Path) -> set[bytes | None]:
    return {upload.data for upload in read_all(in_folder(folder)) if upload.name != TIMESTAMP}


def _clear_unmatched(folder: Path, uploads: list[Upload]) -> None:
    """Shelve files whose assignment could not be told, now that it can."""
    if folder.is_dir() and _contents(folder) <= {upload.data for upload in uploads}:
        store.retire(folder)
