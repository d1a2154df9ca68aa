import csv
import io
import random
from dataclasses import replace

import numpy as np
import pytest

from grader.errors import InputError
from grader.model import Mark, Row, Status, Student
from grader.platforms import blackboard, brightspace, canvas, moodle
from grader.sheets.writing import to_csv
from tests.collect.classroom import CANVAS, GERMAN, MOODLE, saved


def row(id, score, name="", lms_id="", marks=(), assignment="ex1"):
    status = Status.UNREADABLE if score is None else Status.GRADED
    return Row(Student(id, name, lms_id), assignment, status, 5, 8, score, score, 0, marks)


def table(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def test_numbers_stay_numbers_and_formulas_become_text():
    cells = [
        None,
        3,
        -1.5,
        0.1 + 0.2,
        np.float64(2),
        float("nan"),
        "-",
        "=1+1",
        " @a",
        "-1+1",
        "\tx",
    ]
    expected = ["", "3", "-1.5", "0.3", "2", "", "-", "'=1+1", "' @a", "'-1+1", "'\tx"]
    assert table(to_csv([cells])) == [expected]


def test_any_text_reads_back_and_none_starts_a_formula():
    rng = random.Random(0)
    rows = [["".join(rng.choices('a,;"\n\r=+@é ', k=4)) for _ in range(3)] for _ in range(300)]
    back = table(to_csv(rows))
    assert [[cell.removeprefix("'") for cell in line] for line in back] == rows
    assert not any(cell.lstrip().startswith(("=", "+", "@")) for line in back for cell in line)


def test_canvas_without_a_sheet():
    rows = [row("a", 6.5, "=Ann", "12"), row("broy", None)]
    data, warnings = canvas.export(rows, None, "Exercise 1")
    assert table(data) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Exercise 1"],
        ["Points Possible", "", "", "", "", "8"],
        ["'=Ann", "12", "", "", "", "6.5"],
        ["broy", "", "", "broy", "", ""],
    ]
    assert "ex1: no score: broy" in warnings and "no Canvas ID" in warnings[-1]


def test_canvas_fills_the_teachers_column_to_its_points(tmp_path):
    rows = [row("x", 2, lms_id="14"), row("broy", 0), row("y", 8, "Ann Lee")]
    data, warnings = canvas.export(rows, saved(tmp_path, CANVAS), None)
    assert [line[-1] for line in table(data)] == ["Ex 1 (501)", "20", "", "0", "5"]
    assert table(data)[2] == ["Lee, Ann", "12", "0041", "alee", "A", ""]
    assert "not exported" in warnings[0] and warnings[0].endswith(": y")


def test_canvas_grades_entered_there_are_not_wiped(tmp_path):
    sheet = saved(tmp_path, CANVAS.replace("3.50", "EX"))
    data, warnings = canvas.export([row("alee", None), row("broy", 8)], sheet, "essay")
    assert [line[-1] for line in table(data)[2:4]] == ["4", "EX"]
    assert warnings[-1].endswith("already has: alee; broy")


SHEETS_OF_ONE = {
    canvas: 'Student,ID,SIS Login ID,Section,ex1 (1)\nPoints Possible,,,,"{}"\nAnn,1,ann,A,"{}"',
    blackboard: 'Username,"ex1 [Total Pts: {} Score] |1"\nann,"{}"',
    brightspace: 'Username,"ex1 Points Grade <MaxPoints:{}>",End-of-Line Indicator\n#ann,"{}",#',
}


@pytest.mark.parametrize("platform", SHEETS_OF_ONE, ids=lambda platform: platform.__name__)
@pytest.mark.parametrize(
    "maximum, old, score, new, warned",
    [
        ("8", "Exempt", 4, "Exempt", "kept"),
        ("8", "Needs Grading", 4, "4", ""),
        ("8", "Befreit", 4, "4", "'Befreit'"),
        ("1,000", "", 4, "500", ""),
        ("1,000.00", "", 4, "500", ""),
        ("1.000,00", "", 4, "500", ""),
        ("12,5", "", 4, "6.25", ""),
        ("1,000", "1,000", None, "1,000", "kept"),
    ],
)
def test_what_a_cell_becomes(tmp_path, platform, maximum, old, score, new, warned):
    sheet = saved(tmp_path, SHEETS_OF_ONE[platform].format(maximum, old))
    data, warnings = platform.export([row("ann", score)], sheet, None)
    assert table(data)[-1][-2 if platform is brightspace else -1] == new
    assert warned in warnings[-1] if warned else not warnings


def test_canvas_takes_several_assignments_and_warns_of_a_new_one(tmp_path):
    rows = [row("alee", 4), row("alee", 3, assignment="ex2")]
    data, warnings = canvas.export(rows, saved(tmp_path, CANVAS), None)
    assert [line[-2:] for line in table(data)[:3]] == [
        ["Ex 1 (501)", "ex2"],
        ["20", "8"],
        ["10", "3"],
    ]
    assert "new assignment 'ex2'" in warnings[-1]
    with pytest.raises(InputError, match="one assignment"):
        canvas.export(rows, None, "Exercise")


@pytest.mark.parametrize("text", [MOODLE, GERMAN])
def test_moodle_changes_only_grades_and_feedback(tmp_path, text):
    marks = (Mark("why", False, 3, 1, None, comment="a < b\nso"), Mark("how", False, 3, None, None))
    rows = [
        row("a", 6, "Ann Lee", "7", marks),
        row("Bob Roy", None, "Bob Roy"),
        row("c", 1, "", "9"),
    ]
    data, warnings = moodle.export(rows, saved(tmp_path, text))
    expected = list(csv.reader(text.splitlines(), delimiter=";" if text is GERMAN else ","))
    expected[1][4], expected[1][9], expected[3][4] = "75", "why: a &lt; b<br>so", "12.5"
    assert table(data) == expected
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["Bob Roy", "a", "c"]
    assert "not yet marked" in warnings[1] and "more recently" in warnings[2]


def test_moodle_gives_nothing_to_a_namesake_with_another_number(tmp_path):
    data, warnings = moodle.export([row("b", 8, "Bob Roy", "77")], saved(tmp_path, MOODLE))
    assert table(data)[2][4] == "" and "not exported" in warnings[0]


def test_the_worksheet_of_another_assignment_is_warned_of(tmp_path):
    _, warnings = moodle.export([row("bob@example.org", 8, lms_id="77")], saved(tmp_path, MOODLE))
    assert "right one" in warnings[0]


def test_moodle_keeps_grades_in_its_range(tmp_path):
    rows = [row("a", 9, lms_id="7"), row("b", -1, lms_id="8")]
    data, warnings = moodle.export(rows, saved(tmp_path, MOODLE))
    assert [line[4] for line in table(data)[1:3]] == ["100", "0"] and "range" in warnings[-1]


def test_the_wrong_sheet_is_refused(tmp_path):
    rows = [row("a", 1)]
    with pytest.raises(InputError, match="Participant"):
        moodle.export(rows, saved(tmp_path, CANVAS))
    with pytest.raises(InputError, match="Canvas's gradebook"):
        canvas.export(rows, saved(tmp_path, MOODLE), None)
    with pytest.raises(InputError, match="not a scale"):
        moodle.export(
            rows,
            saved(tmp_path, MOODLE.replace("Maximum Grade", "Scale").replace("100.00", "Pass")),
        )
    with pytest.raises(InputError, match="one assignment"):
        moodle.export([*rows, replace(rows[0], assignment="ex2")], saved(tmp_path, MOODLE))
