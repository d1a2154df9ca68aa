"""Every member of a team gets its grade and feedback, and nobody else does."""

import shutil

import pytest

from tests.collect.classroom import saved
from tests.grading.homework import (
    WRONG,
    command,
    download,
    edit_source,
    grade,
    make,
    mark,
    results,
    submit,
    work,
)
from tests.grading.work import configure, feedback
from tests.term import stand_ins
from tests.term.marker import decide, eventually, marking

ROSTER = "id,name,group\nann,Ann Lee,Team A\nbob,Bob Roy,Team A\ncy,Cy Diaz,Team B\ndi,Di Wu,Team B\ned,Ed Li,\n"
WORKSHEET = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments
Participant 5,Ann Lee,ann@example.org,Submitted,Team A,,13.00,Yes,"Friday, 4 October 2024, 10:35 PM",-,
Participant 6,Bob Roy,bob@example.org,Submitted,Team A,,13.00,Yes,"Friday, 4 October 2024, 10:35 PM",-,
Participant 11,Cy Diaz,cy@example.org,Submitted,Team B,,13.00,Yes,"Wednesday, 2 October 2024, 10:35 PM",-,
Participant 12,Di Wu,di@example.org,Submitted,Team B,,13.00,Yes,"Wednesday, 2 October 2024, 10:35 PM",-,
"""
MISSING = ("", "missing")


@pytest.fixture
def course(tmp_path):
    return tmp_path / "course"


@pytest.fixture
def blank(course):
    return make(course)


def test_canvas_sends_one_members_upload(tmp_path, course, blank):
    files = {
        "leeann_1_70_hw.ipynb": work(blank, why="Ours."),
        "wudi_4_80_hw.ipynb": work(blank, WRONG),
    }
    grade(course, download(tmp_path, files), "--roster", saved(tmp_path, ROSTER))
    mark(course, "ann", 2, "Well done.")
    grade(course)
    a, b = ("12", "graded"), ("4", "graded")
    assert results(course) == {"ann": a, "bob": a, "cy": b, "di": b, "ed": MISSING}
    assert all(text in feedback(course, "bob", "hw") for text in ("Ours.", "Well done.", "Team A"))

    regrouped = saved(tmp_path, ROSTER.replace("Roy,Team A", "Roy,Team B"))
    grade(course, "--roster", regrouped)  # for the next assignment
    assert results(course)["bob"] == a
    said = grade(course, "--roster", regrouped, "--assignment", "hw").stdout
    assert results(course)["bob"] == b and "bob: 12 to 4" in said
    assert "Ours." not in feedback(course, "bob", "hw")


def test_moodle_names_the_folder_by_the_groups_number(tmp_path, course, blank):
    files = {
        "Team A_11_assignsubmission_file/hw.ipynb": work(blank, why="From A."),
        "Team B_5_assignsubmission_file/hw.ipynb": work(blank, WRONG, "From B."),
    }
    sheet = saved(tmp_path, WORKSHEET)
    grade(course, download(tmp_path, files), "--roster", sheet)
    assert {id.partition("@")[0]: row for id, row in results(course).items()} == {
        **dict.fromkeys(["ann", "bob"], ("10", "graded")),
        **dict.fromkeys(["cy", "di"], ("4", "graded")),
    }
    command("export", course, "moodle", "--sheet", sheet, "-o", tmp_path / "out")
    assert [line[5] for line in stand_ins.lines(tmp_path / "out")[1:]] == ["10", "10", "4", "4"]
    command("export", course, "moodle", "--feedback", "-o", tmp_path / "out")
    pages = stand_ins.moodle_feedback_files(tmp_path / "out", {11: ["ann", "bob"], 5: ["cy", "di"]})
    assert "From A." in pages["bob"] and "From B." in pages["cy"]
    assert "Feedback for Team A" in pages["ann"]

    configure(course, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    command("due", course, "hw", "2024-10-03 12:00", "--zone", "UTC")
    grade(course, download(tmp_path, files), "--times", sheet, "--zone", "UTC")
    assert [row[0] for row in results(course).values()] == ["0", "0", "4", "4"]
    command("extend", course, "hw", "Bob Roy", "--days", "2")
    assert [row[0] for row in results(course).values()] == ["10", "10", "4", "4"]


def test_a_team_with_two_works_needs_a_person(tmp_path, course, blank):
    files = {
        "ann/hw.ipynb": work(blank),
        "bob/hw.ipynb": work(blank, WRONG),
        "cy/hw.ipynb": work(blank),
    }
    roster = saved(tmp_path, ROSTER.replace("Li,", "Li,Team A"))
    grade(course, download(tmp_path, files), "--roster", roster)
    full = ("10", "graded")
    assert results(course) == {
        "ann": ("10", "review"),
        "bob": ("4", "review"),
        "ed": ("", "review"),
        "cy": full,
        "di": full,
    }
    with marking(course) as marker:
        assert marker.decide("ed", "ann's work") == []
        eventually(lambda: set(results(course).values()), {full})


def test_where_most_worked_alone_nobody_gets_a_partners_grade_unasked(tmp_path, course, blank):
    files = {f"{id}/hw.ipynb": work(blank, why=id) for id in ("ann", "bob", "cy", "di", "ed")}
    roster = saved(tmp_path, ROSTER.replace("Li,", "Li,Team C\nflo,Flo Ng,Team C"))
    grade(course, download(tmp_path, files), "--roster", roster)
    rows = results(course)
    assert rows.pop("flo") == ("", "review") and set(rows.values()) == {("10", "graded")}


@pytest.fixture
def teams(tmp_path, course, blank):
    """Ann and Di have each uploaded for their team."""
    files = {
        "leeann_1_70_hw.ipynb": work(blank, why="A's"),
        "wudi_4_80_hw.ipynb": work(blank, why="B's"),
    }
    grade(course, download(tmp_path, files), "--roster", saved(tmp_path, ROSTER))


def scores(course):
    return {id: row[0] for id, row in results(course).items() if id in ("ann", "bob")}


@pytest.mark.parametrize("only", [["--assignment", "hw2"], []])
def test_groups_for_the_next_assignment_leave_individual_work_alone(tmp_path, course, blank, only):
    files = {f"{id}/hw.ipynb": work(blank, why=id) for id in ("ann", "cy", "di")}
    alone = saved(tmp_path, ROSTER.replace("group", "room"))
    grade(course, download(tmp_path, files), "--roster", alone)
    before, second = (
        results(course),
        download(tmp_path, {"ann/hw2.ipynb": work(make(course, name="hw2"))}),
    )
    grade(course, second, "--roster", saved(tmp_path, ROSTER), *only)
    assert results(course) == before and results(course, name="hw2")["bob"] == ("10", "graded")


def test_groups_that_come_late_apply_where_each_handed_in_one_work(tmp_path, course, blank):
    grade(course, download(tmp_path, {"leeann_1_70_hw.ipynb": work(blank)}))
    grade(course, "--roster", saved(tmp_path, ROSTER))
    assert results(course)["bob"] == ("10", "graded")


def test_a_choice_holds_only_among_the_works_that_were_seen(tmp_path, course, blank, teams):
    grade(course, download(tmp_path, {"roybob_2_90_hw.ipynb": work(blank, WRONG)}))
    with marking(course) as marker:
        marker.decide("ann", "bob's work")
        eventually(lambda: scores(course), {"ann": "4", "bob": "4"})
    grade(course, download(tmp_path, {"leeann_1_99_hw.ipynb": work(blank, why="Final.")}))
    assert results(course)["ann"] == ("10", "review")


def test_a_change_in_the_marks_alone_is_listed_for_every_member(tmp_path, course, blank, teams):
    mark(course, "ann", 3)
    mark(course, "di", 2)
    grade(course)
    regrouped = saved(tmp_path, ROSTER.replace("Roy,Team A", "Roy,Team B"))
    assert "bob: 13 to 12" in grade(course, "--roster", regrouped, "--assignment", "hw").stdout
    blanked = download(tmp_path, {"wudi_4_81_hw.ipynb": work(blank, why="YOUR ANSWER HERE")})
    assert "bob: 12 to 10" in grade(course, blanked).stdout


def test_the_longest_extension_of_a_team_holds(tmp_path, course, teams):
    configure(course, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    (course / "submitted/ann/hw/timestamp.txt").write_text("2024-10-05 10:00:00 UTC")
    command("due", course, "hw", "2024-10-03 12:00", "--zone", "UTC")
    grade(course)
    for student, days, score in (("ann", 5, "10"), ("bob", 1, "10"), ("ann", 0, "0")):
        command("extend", course, "hw", student, "--days", days)
        assert scores(course) == {"ann": score, "bob": score}


@pytest.mark.parametrize("leaving", [["drop", "ann"], ["excuse", "hw", "ann"]])
def test_the_work_stays_the_teams_when_its_uploader_leaves(course, teams, leaving):
    command(leaving[0], course, *leaving[1:])
    edit_source(course, "square(3) == 9", "square(3) in (9, 0)")
    assert "2 new or changed" in grade(course).stdout
    with marking(course) as marker:
        marker.mark(marker.answer("A's"), score=1)
        eventually(lambda: results(course)["bob"], ("11", "graded"))


def test_teams_outlast_a_roster_with_other_ids(tmp_path, course, teams):
    logins = ROSTER.replace("\nann,", "\nalee,").replace("\nbob,", "\nbroy,")
    grade(course, tmp_path / "download.zip", "--roster", saved(tmp_path, logins))
    assert results(course)["alee"] == results(course)["broy"] == ("10", "graded")


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/hw.ipynb"


@pytest.mark.parametrize("name, why", [("Team A", "Because."), ("Owls", "New.")])
def test_a_group_under_a_new_name_needs_a_person(tmp_path, course, blank, name, why):
    first = download(tmp_path, {moodle("Team A", 11): work(blank, WRONG)})
    assert "match nobody" not in grade(course, first, "--roster", saved(tmp_path, ROSTER)).stderr
    second = download(tmp_path, {moodle("Owls", 11): work(blank, why=why)})
    roster = saved(tmp_path, ROSTER.replace("Team A", name))
    grade(course, second, "--roster", roster, "--assignment", "hw")
    assert results(course)["ann"] == results(course)["bob"] == ("", "review")
    decide(course, "ann", "Owls's work")
    handed_in = {id: row for id, row in results(course).items() if row != MISSING}
    assert handed_in == {"ann": ("10", "graded"), "bob": ("10", "graded")}


def test_so_does_a_student_whom_moodle_calls_by_a_new_name(tmp_path, course, blank):
    grade(course, download(tmp_path, {moodle("Ann Lee", 7): work(blank, WRONG)}))
    grade(course, download(tmp_path, {moodle("Ann Fox", 7): work(blank)}))
    assert results(course) == {"Ann Fox": ("10", "review"), "Ann Lee": ("4", "review")}
    shutil.rmtree(course / "submitted" / "Ann Lee")
    grade(course)
    assert results(course) == {"Ann Fox": ("10", "graded"), "Ann Lee": MISSING}


def test_a_moodle_folder_under_a_members_name_is_not_shared_unasked(tmp_path, course, blank):
    files = download(tmp_path, {moodle("Ann Lee", 1): work(blank, why="My own.")})
    grade(course, files, "--roster", saved(tmp_path, ROSTER))
    assert (results(course)["ann"], results(course)["bob"]) == (("10", "graded"), ("", "review"))
    assert not (course / "feedback" / "bob").exists()
    decide(course, "bob", "ann's work")
    assert results(course)["bob"] == ("10", "graded")
    grade(course, download(tmp_path, {moodle("Ann Lee", 1): work(blank, WRONG)}))
    assert results(course)["bob"] == ("4", "graded")  # they are now known to be a team


@pytest.mark.parametrize("others, bobs", [([], ("10", "graded")), (["Di Wu"], ("", "review"))])
def test_unless_one_member_of_every_team_has_uploaded(tmp_path, course, blank, others, bobs):
    senders = enumerate(["Ann Lee", "Cy Diaz", *others], 1)
    files = download(tmp_path, {moodle(name, n): work(blank, why=name) for n, name in senders})
    grade(course, files, "--roster", saved(tmp_path, ROSTER))
    assert results(course)["bob"] == bobs


def test_and_it_needs_a_person_again_once_members_upload_different_work(tmp_path, course, blank):
    for senders in ([(1, "Ann Lee"), (2, "Cy Diaz")], [(3, "Di Wu")]):
        files = download(tmp_path, {moodle(name, n): work(blank, why=name) for n, name in senders})
        said = grade(course, files, "--roster", saved(tmp_path, ROSTER)).stdout
    assert results(course)["bob"] == ("", "review")
    assert "the team or its result has changed" in said


def test_a_roster_without_groups_is_listed_as_a_change_of_team(tmp_path, course, teams):
    roster = saved(tmp_path, ROSTER.replace("Team A", "").replace("Team B", ""))
    said = grade(course, "--roster", roster, "--assignment", "hw").stdout
    assert said.count("the team or its result has changed") == 2


def test_a_groups_own_page_goes_when_its_members_are_known(tmp_path, course, blank):
    grade(course, download(tmp_path, {moodle("Team A", 11): work(blank)}))
    grade(course, "--roster", saved(tmp_path, ROSTER))
    assert sorted(path.name for path in (course / "feedback").iterdir()) == ["ann", "bob"]


def test_work_that_does_not_count_is_not_offered_for_marking(tmp_path, course, blank, teams):
    grade(course, download(tmp_path, {"roybob_2_90_hw.ipynb": work(blank, why="Bob's")}))
    decide(course, "ann", "bob's work")
    with marking(course) as marker:
        assert marker.ask("overview")["questions"][0]["waiting"] == 2
        answers = marker.question(names=True)["answers"]
    assert sorted(answer["names"] for answer in answers) == [["Bob Roy"], ["Di Wu"]]


def test_excusing_one_member_does_not_end_anothers_extension(tmp_path, course, blank):
    configure(course, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    command("due", course, "hw", "2024-10-03 12:00", "--zone", "UTC")
    submit(course, "ann", work(blank), time="2024-10-05 10:00:00")
    grade(course, "--roster", saved(tmp_path, ROSTER.replace("Li,", "Li,Team A")))
    command("extend", course, "hw", "bob", "--days", 5)
    command("excuse", course, "hw", "ed")
    assert scores(course) == {"ann": "10", "bob": "10"}


def test_hidden_tests_reach_no_member_while_one_may_hand_in(tmp_path, course, blank, teams):
    command("due", course, "hw", "2024-10-03 12:00")
    command("reveal", course, "hw")
    command("extend", course, "hw", "cy", "--until", "2999-01-01 00:00")
    grade(course, download(tmp_path, {"diazcy_3_90_hw.ipynb": work(blank, WRONG)}))
    shown = [id for id in ("ann", "cy", "di") if "square(3)" in feedback(course, id, "hw")]
    assert shown == ["ann"]
