"""Team work: one upload, and the same result for every member."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from grader.findings import Kind
from grader.model import Row, Status, Student, status_of
from grader.sheets.matching import words

MAX_TEAM = 12  # a larger group may be a class or a lab section
NEARLY_ALL = 0.8  # of the teams
ABOUT_UPLOADER = (Kind.NOT_ON_ROSTER, Kind.SAME_NUMBER)  # which do not concern the members


@dataclass(frozen=True)
class Evidence:
    """What is known of one assignment's teams. Work is named by the id that it lies under."""

    group_of: dict[str, str]  # each student's group
    chosen: dict[str, Any]  # by group, the work that a person chose, and the works they chose among
    moodle_numbers: dict[str, str]  # of the work that came from there
    shared_before: set[str]  # work that has been reported as a team's


@dataclass
class Group:
    members: list[Row] = field(default_factory=list)
    uploads: list[Row] = field(default_factory=list)
    own_folders: int = 0  # Moodle files a team's work under the group's name, which can change
    # Work that Moodle has filed under a member's name, as it does for individual work.
    in_own_name: set[str] = field(default_factory=set)

    @property
    def works(self) -> list[str]:
        return sorted({row.work or row.filed_as for row in self.uploads})

    @property
    def has_one_work(self) -> bool:
        """Two folders of its own are two works even if alike, since each has its own marks."""
        return len(self.works) == 1 and self.own_folders < 2

    @property
    def may_be_team(self) -> bool:
        return self.own_folders > 0 or 1 < len(self.members) <= MAX_TEAM


def shared_out(rows: Iterable[Row], evidence: Evidence) -> list[Row]:
    """One assignment's rows, with each team's result given to all of its members.

    A roster's groups need not be teams in every assignment, so a result is shared unasked only if
    at least half of them handed in one work each.
    """
    rows = list(rows)
    if not evidence.group_of:
        return rows
    groups = _groups(rows, evidence)
    votes = [group.has_one_work for group in groups.values() if group.may_be_team]
    in_teams = 2 * sum(votes) >= len(votes)
    one_for_all = _one_member_uploads(list(groups.values()), evidence)
    known = evidence.shared_before if sum(votes) >= NEARLY_ALL * len(votes) else set()
    changed: dict[str, Row | None] = {}
    for name, group in groups.items():
        is_alone = group.in_own_name - known and not one_for_all
        is_team = group.own_folders or (in_teams and group.may_be_team and not is_alone)
        choice = evidence.chosen.get(name)
        counted = [row for row in group.uploads if choice == [row.filed_as, group.works]]
        if counted or (is_team and group.has_one_work):
            changed |= {row.student.id: None for row in group.uploads}  # a group's own row goes
            for row in group.members:
                own = row.filed_as and not counted  # each upload keeps its own time and marks
                work = row if own else (counted or group.uploads)[0]
                changed[row.student.id] = _as_member(row, work, name)
        elif group.may_be_team or group.has_one_work:
            ids = [row.filed_as for row in group.uploads]
            doubt = Kind.TEAM_UNCLEAR.of(team=name, ids=ids, works=group.works)
            for row in group.members:
                if is_team or choice or row.status is Status.MISSING:
                    status = row.status if row.status is Status.UNREADABLE else Status.REVIEW
                    found = (*row.findings, doubt)
                    changed[row.student.id] = replace(row, status=status, findings=found)
    return [new for row in rows if (new := changed.get(row.student.id, row))]


def _one_member_uploads(groups: list[Group], evidence: Evidence) -> bool:
    """Whether Moodle knows no teams, and yet nearly all have handed in, each exactly one work."""
    sizes = Counter(evidence.group_of.values()).values()
    least = max(2, NEARLY_ALL * sum(1 < size <= MAX_TEAM for size in sizes))
    teams = [group for group in groups if group.may_be_team]
    return len(teams) >= least and all(t.has_one_work and not t.own_folders for t in teams)


def teammates(sender: Student, group_of: dict[str, str]) -> list[str]:
    """Those whose work an upload may be, whether it bears a member's name or a group's."""
    own = words(group_of.get(sender.id) or sender.name or sender.id)
    members = [id for id, group in group_of.items() if words(group) == own]
    return members if len(members) <= MAX_TEAM else []


def _groups(rows: list[Row], evidence: Evidence) -> dict[str, Group]:
    """Those that have handed anything in."""
    groups, folders = defaultdict[str, Group](Group), []
    moodle = evidence.moodle_numbers
    for row in rows:
        if name := evidence.group_of.get(row.listed_as or row.student.id):
            groups[name].members.append(row)
            groups[name].uploads += [row] if row.filed_as else []
            groups[name].in_own_name |= {row.filed_as} & moodle.keys()
        elif row.filed_as and not row.listed_as:
            folders.append(row)
    by_words = {words(name): name for name in groups}
    named = {
        row.filed_as: by_words.get(words(row.student.name or row.student.id)) for row in folders
    }
    by_number = {moodle[id]: name for id, name in named.items() if name and id in moodle}
    for row in folders:
        if name := named[row.filed_as] or by_number.get(moodle.get(row.filed_as, "")):
            groups[name].uploads.append(row)
            groups[name].own_folders += 1
    return {name: group for name, group in groups.items() if group.uploads}


def _as_member(member: Row, work: Row, team: str) -> Row:
    found = [finding for finding in work.findings if finding.kind not in ABOUT_UPLOADER]
    findings = (*found, Kind.TEAM_WORK.of(team=team))
    is_theirs = member.filed_as == work.filed_as
    return replace(
        work,
        student=member.student,
        listed_as=member.listed_as,
        status=status_of(findings) if work.status is Status.REVIEW else work.status,
        findings=findings,
        own_feedback=work.own_feedback or not is_theirs,
    )
