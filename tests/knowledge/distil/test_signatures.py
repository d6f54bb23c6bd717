import pytest

from fedke.knowledge.distil import signature_in

from .runs import bad, drafts, learn, ok, traceback


def test_a_query_gets_the_signature_that_a_fix_is_keyed_on():
    output = traceback("RuntimeError: no schema for out/report.csv")
    (draft,) = drafts(bad("python report.py", output), ok("schemas sync"), ok("python report.py"))
    assert signature_in(output.replace("report", "totals")) == draft.lesson.task


def test_colours_and_line_endings_change_no_signature():
    error = "ModuleNotFoundError: No module named 'yaml'"
    shown = "Loading 50%\r\x1b[1;35m" + error.replace(":", "\x1b[0m:") + "\r\n"
    (lesson,) = learn(bad("python a.py", shown), ok("pip install pyyaml"), ok("python a.py"))
    assert lesson.task == signature_in(shown) == error


@pytest.mark.parametrize(
    "text", ["", "Fix the error in the login form", "Add error handling: retry twice", "Explain a TypeError"]
)
def test_a_task_has_no_signature(text):
    assert signature_in(text) is None


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("ValueError: could not convert string to float: 'n/a'", "string to float: '<value>'"),
        ("ValueError: invalid literal for int() with base 10: 'Imre'", "with base 10: '<value>'"),
        ("ValueError: time data '3 May' does not match format '%Y'", "'<value>' does not match format '%Y'"),
        ("KeyError: 'salary'", "KeyError: '<value>'"),
        ("KeyError: 40417", "KeyError: <number>"),
        ("KeyError: \"['wage', 'bonus'] not in index\"", "KeyError: \"['<value>'] not in index\""),
        ("TypeError: Could not convert string 'ImreOksana' to numeric", "string '<value>' to numeric"),
        ("shop.LimitError: no credit left for Imre Toth", "no credit left for <name>"),
        ("RuntimeError: account 'imre.t' is locked", "account '<value>' is locked"),
        ("db.IntegrityError: Key (phone)=(555 0142) already exists", "Key (phone)=(<value>) already exists"),
        ('SyntaxError: Unexpected token, "Dear Imre"... is not valid JSON', '"<value>"... is not valid JSON'),
        ('java.lang.NumberFormatException: For input string: "12 kg"', 'For input string: "<value>"'),
    ],
)
def test_the_user_s_data_is_left_out(line, signature):
    assert signature_in(line).endswith(signature)


@pytest.mark.parametrize(
    "line",
    [
        "KeyError: 'DATABASE_URL'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'ffmpeg'",
        "UnicodeDecodeError: 'utf-8' codec can't decode byte 0xe9",
        "ValueError: The truth value of a Series is ambiguous",
        "ValueError: Unrecognized keyword argument 'freq'",
        "ValueError: {'message': 'Not enough credits', 'statusCode': 400}",
        "requests.exceptions.HTTPError: 429 Client Error: Too Many Requests",
        "error: invalid command 'bdist_wheel'",
        "cp: cannot stat 'build': Permission denied",
    ],
)
def test_names_in_code_stay(line):
    assert signature_in(line) == line
