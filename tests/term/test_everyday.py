"""Due dates, extensions, excuses and dropped students, and what each shows in reports and exports."""

import json
import shutil

import pytest

from grader.notebook import read
from tests.collect.classroom import CANVAS, saved
from tests.commands import nbgrader
from tests.grading.homework import (
    USUAL,
    check,
    command,
    download,
    edit_source,
    grade,
    gradebook,
    make,
    mark,
    release,
    results,
    submit,
    work,
    write_source,
)
from tests.grading.work import configure, feedback, hand_in, markdown
from tests.term import stand_ins
from tests.term.marker import decide

DUE, LATE = "2024-10-01 12:00:00", "2024-11-16 18:01:00"


@pytest.fixture
def blank(tmp_path):
    blank = make(tmp_path)
    configure(tmp_path, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    return blank


def test_late_work_and_its_cost_show_everywhere(tmp_path, blank):
    submit(tmp_path, "alee", work(blank), time=DUE)
    submit(tmp_path, "broy", work(blank), time=LATE)
    grade(tmp_path)
    said = command("due", tmp_path, "hw", "2024-10-01 14:00", "--zone", "Europe/Paris").stdout
    assert "12:00 UTC" in said and "broy: 10 to 0" in said
    assert results(tmp_path, "score") == {"alee": ("10",), "broy": ("0",)}
    told = "46 days, 6 hours and 1 minute late"
    assert f"broy was {told}, which cost 10 points" in command("export", tmp_path, "canvas").stderr
    assert f"{told}, which cost 10 points" in (tmp_path / "report.html").read_text("utf-8")
    assert told in feedback(tmp_path, "broy", "hw")
    assert "broy: 0 to 10" in command("due", tmp_path, "hw", "none").stdout


def test_an_extension_before_grading_and_a_change_of_mind(tmp_path, blank):
    assert (
        "no due date" in command("extend", tmp_path, "hw", "broy", "--days", "1", status=2).stderr
    )
    command("due", tmp_path, "hw", DUE, "--zone", "UTC")
    command("extend", tmp_path, "hw", "broy", "--until", LATE, "--zone", "UTC")
    submit(tmp_path, "broy", work(blank), time=LATE)
    grade(tmp_path)
    assert results(tmp_path)["broy"] == ("10", "graded")
    with gradebook(tmp_path) as book:
        assert book.find_submission("hw", "broy").total_seconds_late == 0
    assert "broy: 10 to 0" in command("extend", tmp_path, "hw", "broy", "--days", "0").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["due", "hw9", DUE], "no assignment is called"),
        (["due", "hw", "01/02/2027 10:00"], "any order"),
        (["due", "hw", DUE, "--zone", "Mars"], "no time zone"),
        (["extend", "hw", "broy"], "either --days"),
        (["extend", "hw", "broy", "--days", "nan"], "either --days"),
        (["excuse", "hw", "Ann Lee"], "could be alee; alee2"),
        (["excuse", "hw", "nobody"], "no student"),
        (["drop", "nobody"], "no student"),
    ],
)
def test_a_wrong_call_names_its_cause(tmp_path, blank, words, cause):
    grade(tmp_path, "--roster", saved(tmp_path, CANVAS))
    assert cause in command(words[0], tmp_path, *words[1:], status=2).stderr


def test_an_excuse_and_a_drop_can_be_taken_back(tmp_path, blank):
    sheet = saved(tmp_path, CANVAS)
    submit(tmp_path, "broy", work(blank))
    grade(tmp_path, "--roster", sheet)
    mark(tmp_path, "broy", 3)
    grade(tmp_path)
    before = results(tmp_path)
    command("excuse", tmp_path, "hw", "alee")
    assert "13 to no score" in command("excuse", tmp_path, "hw", "Bob Roy").stdout
    assert results(tmp_path) == before | dict.fromkeys(["alee", "broy"], ("", "excused"))
    command("export", tmp_path, "canvas", "--sheet", sheet, "-o", tmp_path / "out")
    assert [line[-1] for line in stand_ins.lines(tmp_path / "out")[2:]] == ["EX", "EX", ""]
    for student in ("alee", "broy"):
        command("excuse", tmp_path, "hw", student, "--undo")
    assert "broy: 13 to no score" in command("drop", tmp_path, "broy").stdout
    grade(tmp_path, "--roster", sheet)
    assert "broy" not in results(tmp_path)
    command("drop", tmp_path, "broy", "--undo")
    assert results(tmp_path) == before


def test_a_dropped_student_stays_dropped_under_a_rosters_id(tmp_path):
    course, roster = tmp_path / "course", saved(tmp_path, CANVAS)
    files = download(tmp_path, {"roybob_13_1_hw.ipynb": work(make(course))})
    grade(course, files)
    command("drop", course, "roybob_13")
    grade(course, files, "--roster", roster)
    assert results(course).keys() == {"alee", "alee2"}


def test_an_export_names_work_that_waits_to_be_graded(tmp_path, blank):
    for student in ("ann", "bob", "cy"):
        submit(tmp_path, student, work(blank))
    grade(tmp_path)
    submit(tmp_path, "ann", work(blank, why="Again."))
    submit(tmp_path, "di", work(blank))
    shutil.rmtree(tmp_path / "submitted" / "bob")
    for _ in range(2):
        assert "first: ann/hw; bob/hw; di/hw" in command("export", tmp_path, "canvas").stderr
    grade(tmp_path)
    assert "first" not in command("export", tmp_path, "canvas").stderr


def test_a_cell_that_is_removed_and_put_back_keeps_its_doubt(tmp_path, blank):
    source = tmp_path / "source" / "hw" / "hw.ipynb"
    whole = source.read_text()
    submit(tmp_path, "ann", work(blank))
    grade(tmp_path)
    mark(tmp_path, "ann", 3)
    submit(tmp_path, "ann", work(blank, why="Rubbish."))
    grade(tmp_path)
    shorter = json.loads(whole)
    del shorter["cells"][-1]
    for text, expected in ((json.dumps(shorter), "10"), (whole, "13")):
        source.write_text(text)
        grade(tmp_path)
        assert results(tmp_path)["ann"][0] == expected
    assert results(tmp_path)["ann"][1] == "review"


@pytest.mark.parametrize("who", ["leeann_1", "Ann Lee"])
def test_an_extension_given_ahead_finds_the_student_on_a_later_roster(tmp_path, who):
    course = tmp_path / "course"
    blank, first = make(course), make(course, name="hw0")
    configure(course, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    command("due", course, "hw", "2024-10-09 00:00")
    if who == "leeann_1":
        grade(course, download(tmp_path, {"leeann_1_70_hw0.ipynb": work(first)}))
    command("extend", course, "hw", who, "--until", LATE, "--zone", "UTC")
    command("extend", course, "hw", "nobody", "--days", "1")
    command("due", course, "hw", DUE, "--zone", "UTC")  # which leaves her own date as it is
    (tmp_path / "times.csv").write_text(f"student,time\nAnn Lee,{LATE}\n")
    files = download(tmp_path, {"leeann_1_80_hw.ipynb": work(blank)})
    options = ["--times", tmp_path / "times.csv", "--zone", "UTC"]
    said = grade(course, files, "--roster", saved(tmp_path, "id,name\nann,Ann Lee"), *options)
    assert results(course) == {"ann": ("10", "graded")} and "no student yet: nobody" in said.stderr


@pytest.mark.slow
def test_dates_set_here_hold_for_what_nbgrader_graded(tmp_path, blank):
    nbgrader(tmp_path, "db", "assignment", "add", "hw", "--duedate", f"{DUE} UTC")
    submit(tmp_path, "ann", work(blank), time=LATE)
    nbgrader(tmp_path, "autograde", "hw")
    grade(tmp_path)
    for words, score in (
        (["extend", "ann", "--days", "99"], "10"),
        (["extend", "ann", "--days", "0"], "0"),
        (["due", "none"], "10"),
    ):
        command(words[0], tmp_path, "hw", *words[1:])
        assert results(tmp_path)["ann"] == (score, "graded")
    edit_source(tmp_path, '"cells": [', f'"cells": [{json.dumps(check("one", "assert True"))}, ')
    assert "10 to 11" in grade(tmp_path).stdout


def test_a_roster_that_gives_an_id_to_another_name_needs_a_person(tmp_path):
    course = tmp_path / "course"
    files = download(tmp_path, {"leeann_1_70_hw.ipynb": work(make(course))})
    grade(course, files, "--roster", saved(tmp_path, "id,name\ns1,Ann Lee\ns2,Bob Roy"))
    grade(course, "--roster", saved(tmp_path, "id,name\ns2,Ann Lee\ns1,Bob Roy"))
    assert results(course)["s1"] == ("10", "review")


def test_a_student_is_dropped_by_the_rosters_name_for_them(tmp_path):
    course = tmp_path / "course"
    grade(course, download(tmp_path, {"leeann_1_70_hw.ipynb": work(make(course))}))
    grade(course, "--roster", saved(tmp_path, "id,name\nann,Ann Lee\nbob,Bob Roy"))
    assert "10 to no score: the student was removed" in command("drop", course, "Ann Lee").stdout
    assert results(course).keys() == {"bob"}


def test_a_new_cell_is_no_repair_and_a_marked_notebook_keeps_its_name(tmp_path, blank):
    source = tmp_path / "source" / "hw" / "hw.ipynb"
    submit(tmp_path, "ann", work(blank))
    grade(tmp_path)
    mark(tmp_path, "ann", 3)
    longer = json.loads(source.read_text())
    longer["cells"].append(check("four", "assert square(4) == 16"))
    source.write_text(json.dumps(longer))
    grade(tmp_path)
    assert results(tmp_path)["ann"] == ("14", "graded")
    source.rename(source.with_name("p1.ipynb"))
    assert "Give it its name back" in grade(tmp_path, status=2).stderr
    assert "Give it its name back" in command("export", tmp_path, "canvas", status=2).stderr


def test_so_does_a_notebook_that_has_only_comments(tmp_path, blank):
    submit(tmp_path, "ann", work(blank))
    grade(tmp_path)
    mark(tmp_path, "ann", None, "See me.")
    (tmp_path / "source/hw/hw.ipynb").rename(tmp_path / "source/hw/p1.ipynb")
    assert "Give it its name back" in grade(tmp_path, status=2).stderr


@pytest.mark.parametrize("cell, score", [("why", 3), ("two", 1)])
def test_a_mark_that_a_new_grade_id_sets_aside_is_named(tmp_path, blank, cell, score):
    submit(tmp_path, "ann", work(blank))
    submit(tmp_path, "bob", work(blank))
    grade(tmp_path)
    mark(tmp_path, "ann", score, cell=cell)
    grade(tmp_path)
    before = results(tmp_path, "score", "note")
    edit_source(tmp_path, f'"grade_id": "{cell}"', '"grade_id": "other"')
    assert "a mark is set aside" in grade(tmp_path).stdout
    notes = results(tmp_path, "note")
    assert f"for hw/{cell} is set aside" in notes["ann"][0] and "aside" not in notes["bob"][0]
    edit_source(tmp_path, '"grade_id": "other"', f'"grade_id": "{cell}"')
    assert "aside" not in grade(tmp_path).stdout and results(tmp_path, "score", "note") == before


@pytest.mark.slow
def test_also_in_work_that_nbgrader_graded(tmp_path, blank):
    submit(tmp_path, "ann", work(blank))
    nbgrader(tmp_path, "autograde", "hw")
    mark(tmp_path, "ann", 3)
    grade(tmp_path)
    edit_source(tmp_path, '"grade_id": "why"', '"grade_id": "other"')
    submit(tmp_path, "bob", work(blank))
    assert "a mark is set aside" in grade(tmp_path).stdout


def test_an_unclear_date_needs_a_person_once_it_could_cost_points(tmp_path):
    course = tmp_path / "course"
    files = {"85-9 - Ed Fox - 10-02-2024 900 AM/hw.ipynb": work(make(course))}
    configure(course, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    grade(course, download(tmp_path, files))
    assert results(course) == {"Ed Fox_85": ("10", "graded")}
    command("due", course, "hw", DUE)
    assert results(course) == {"Ed Fox_85": ("10", "review")}
    times = saved(tmp_path, f"student,time\nEd Fox,{LATE}")
    grade(course, download(tmp_path, files), "--times", times)
    assert results(course) == {"Ed Fox_85": ("0", "graded")}


def two_parts(course):
    """Release an assignment of two notebooks, and return both solved."""
    for part in ("p1", "p2"):
        write_source(course, markdown(f"# Part {part}"), *USUAL, notebook=part)
    release(course)
    return {part: work(read(course / f"release/hw/{part}.ipynb")) for part in ("p1", "p2")}


def test_the_marks_of_a_removed_notebook_are_named(tmp_path):
    for part, notebook in two_parts(tmp_path).items():
        hand_in(tmp_path / "submitted", "ann/hw", notebook, f"{part}.ipynb")
    grade(tmp_path)
    with gradebook(tmp_path) as book:
        book.find_grade("why", "p2", "hw", "ann").manual_score = 3
        book.db.commit()
    grade(tmp_path)
    (tmp_path / "source/hw/p2.ipynb").unlink()
    assert "23 to 10" in grade(tmp_path).stdout
    assert "for p2.ipynb is set aside" in results(tmp_path, "note")["ann"][0]


@pytest.mark.slow
def test_a_notebook_that_comes_after_nbgraders_run_is_graded(tmp_path):
    parts, submitted = two_parts(tmp_path), tmp_path / "submitted"
    for student in ("ann", "bob"):
        hand_in(submitted, f"{student}/hw", parts["p1"], "p1.ipynb")
    hand_in(submitted, "bob/hw", parts["p2"], "my p2.ipynb")  # which nbgrader passes over
    nbgrader(tmp_path, "autograde", "hw")
    hand_in(submitted, "ann/hw", parts["p2"], "p2.ipynb")
    grade(tmp_path)
    assert results(tmp_path, "score") == {"ann": ("20",), "bob": ("10",)}


def test_notebooks_from_two_downloads_can_be_put_together(tmp_path):
    course, downloads = tmp_path / "course", []
    parts = two_parts(course)
    for part, day in (("p2", 1), ("p1", 2)):
        files = {f"w_ann_attempt_2024-05-0{day}-10-00-00_{part}.ipynb": parts[part]}
        downloads.append(download(tmp_path, files, f"{part}.zip"))
        grade(course, downloads[-1], "--zone", "UTC")
    assert results(course)["ann"] == ("10", "review")
    decide(course, "ann", "Add p2.ipynb")
    for again in downloads:
        grade(course, again, "--zone", "UTC")
        assert results(course)["ann"] == ("20", "graded")
    assert (course / "submitted/ann/hw/timestamp.txt").read_text().startswith("2024-05-02")
