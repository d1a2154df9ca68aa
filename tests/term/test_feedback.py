"""What a student reads on their feedback page."""

import shutil

import pytest

from grader.report import markup
from tests.grading.homework import (
    ANSWER,
    ESSAY,
    WRONG,
    check,
    command,
    grade,
    make,
    mark,
    submit,
    work,
)
from tests.grading.work import feedback, markdown

QUESTION = markdown("## Squares\n\nWrite `square`, which returns **$x^2$**.")
TEST = "assert square(2) == 4\n### BEGIN HIDDEN TESTS\nassert square(3) == 9, 'try an odd one'\n### END HIDDEN TESTS"


@pytest.fixture
def course(tmp_path):
    blank = make(tmp_path, QUESTION, ANSWER, check("cell-3f9a", TEST, 2), markdown("Why?"), ESSAY)
    submit(tmp_path, "ann", work(blank, WRONG, "As $a<b$. <script>alert(1)</script>"))
    grade(tmp_path)
    return tmp_path


def test_it_shows_the_question_the_answer_the_visible_test_and_the_comment(course):
    mark(course, "ann", 1, "Compare $\\frac{a}{b}$.")
    grade(course)
    page = feedback(course, "ann", "hw")
    for text in ("<code>square</code>", "<msup>", "return 4", "square(2) == 4", "<mfrac>", "Why?"):
        assert text in page
    assert not any(text in page for text in ("square(3)", "odd one", "<script", "Because it is"))
    assert "✗ Question 1: 0 of 2" in page and "3f9a" not in page


def test_hidden_tests_are_revealed_only_once_nobody_can_hand_in(course):
    command("due", course, "hw", "2999-01-01 00:00")
    assert "can be handed in until" in command("reveal", course, "hw", status=2).stderr
    command("due", course, "hw", "2024-01-01 00:00")
    command("reveal", course, "hw")
    page = feedback(course, "ann", "hw")
    assert "square(3) == 9" in page and "AssertionError: try an odd one" in page
    command("extend", course, "hw", "ann", "--until", "2030-01-01 00:00")
    assert "odd one" not in feedback(course, "ann", "hw")
    command("extend", course, "hw", "ann", "--days", "0")
    command("reveal", course, "hw", "--undo")
    assert "odd one" not in feedback(course, "ann", "hw")


def test_a_page_that_would_no_longer_be_kept_up_to_date_is_removed(course):
    folder = course / "feedback" / "ann" / "hw"
    appeal = shutil.copytree(folder, course / "feedback" / "ann-appeal" / "hw")
    shutil.copy(folder / "hw.html", folder / "mine.html")
    command("reveal", course, "hw")
    (course / "source/hw/hw.ipynb").rename(course / "source/hw/p1.ipynb")
    grade(course)
    assert sorted(path.name for path in folder.iterdir()) == ["mine.html", "p1.html"]
    command("drop", course, "ann")
    assert [path.name for path in folder.iterdir()] == ["mine.html"]
    command("drop", course, "ann", "--undo")
    assert "odd one" in (folder / "p1.html").read_text("utf-8")
    assert (appeal / "hw.html").exists()


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "![a](https://example.org/tracker.png)",
        r"$\href{javascript:alert(1)}{a}$",
        r"$\text{<img src=x onerror=alert(1)>}$",
        r"$\text{&lt;img src=x onerror=alert(1)&gt;}$",
        "$" + "{" * 900 + "<img src=x>$",
    ],
)
def test_a_students_text_stays_text(text):
    html = markup.from_student(text)
    assert html and not any(part in html for part in ("<img", "href="))
