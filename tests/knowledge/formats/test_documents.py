"""Files as people save them, and the limits."""

import io
import json
import tracemalloc

import pytest

from fedke.knowledge.formats import UnreadableRun, builder, documents, read_documents, read_stream

from .logs import CLAUDE, LOGS, USER, lines, openai_step, read, read_bytes

TEXT = '{"task": "naïve 日本"}\n{"n": 2}\n'
VALUES = [{"task": "naïve 日本"}, {"n": 2}]


class Pipe(io.RawIOBase):
    """Cannot seek, and gives a little at a time."""

    def __init__(self, chunks):
        self.chunks, self.held = iter(chunks), b""

    def readable(self):
        return True

    def readinto(self, buffer):
        self.held = self.held or next(self.chunks, b"")
        data, self.held = self.held[: len(buffer)], self.held[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


def pipe(chunks):
    return io.BufferedReader(Pipe(chunks))


def decode(data, **options):
    return list(read_documents(io.BytesIO(data), "log", **options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n \n\n", ""])
def test_encodings_and_line_endings(encoding, newline):
    data = TEXT.replace("\n", newline).encode(encoding)

    assert list(read_documents(pipe(bytes([byte]) for byte in data), "log", strict=True)) == VALUES


def test_joined_files_may_each_have_a_byte_order_mark():
    assert decode(TEXT.encode("utf-8-sig") * 2) == VALUES * 2


def test_the_stream_stays_open():
    stream = io.BytesIO(TEXT.encode())

    assert list(read_documents(stream, "log")) == VALUES
    assert not stream.closed


def test_a_last_line_cut_anywhere_is_skipped_unless_strict(caplog):
    last = '{"task": "日本", "done": true}'.encode()
    for length in range(1, len(last)):
        assert decode(TEXT.encode() + last[:length]) == VALUES
        with pytest.raises(UnreadableRun, match="line 3"):
            decode(TEXT.encode() + last[:length], strict=True)
    assert "skipped line 3, which is unfinished" in caplog.text


def test_warnings_between_records_are_skipped_unless_strict(caplog):
    data = ("[WARN] slow\n" + TEXT + "done\n").encode()

    assert decode(data) == VALUES
    assert "the first being line 1" in caplog.text
    with pytest.raises(UnreadableRun, match="broken JSON on line 1"):
        decode(data, strict=True)


def test_indented_values_may_follow_each_other():
    assert decode("\n".join(json.dumps(value, indent=1) for value in VALUES).encode()) == VALUES


@pytest.mark.parametrize("text", [r"\ude00", r"\\ud83d\ude00", r"ud83d\ude00", r"\ud83d\ude00\uD83D"])
def test_half_an_emoji_is_replaced_wherever_it_stands(text):
    assert decode(f'{{"a": "{text}"}}'.encode())[0]["a"].endswith("?")


def test_values_that_cannot_be_stored_are_replaced():
    assert decode(rb'{"a": NaN, "b": -Infinity, "c": "x\ud83d", "d": "\ud83d\ude00"}') == [
        {"a": None, "b": None, "c": "x?", "d": "😀"}
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n\n", "is empty"),
        (b"\nname,age\n", "unknown format: line 2 is not a JSON record"),
        (b'{"name": "x"}', "unknown format at line 1; give a log of .*SWE-agent"),
        (lines([LOGS["fedke"], {"name": "x"}]), "unknown format at line 2"),
        (b'{"task": "a"}', '"steps" is missing'),
        (b'{"steps": []}', '"task" is missing'),
        (b"[]", "holds no run"),
        (b'[{"role": "system", "content": "Be brief."}]', "holds no run"),
        (b'{"task": "a", "ste', "broken JSON on line 1"),
        (b'{\n"task": "a",\n"steps": [\n', "broken JSON on line 3"),
        (b'\n{\n"task": "a"\n"steps": []\n}', "broken JSON on line 4"),
        (lines([USER]) + b"{oops}\n" + lines([USER]), "broken JSON on line 2"),
        (b'{"n": ' + b"9" * 5000 + b"}", "Number too long"),
        (lines([USER]) + '{"task": "café au lait"}\n'.encode("cp1252"), "line 2 is not UTF-8"),
        (TEXT.encode("utf-16"), "line 1 is not UTF-8 text; .* save it as UTF-8"),
        (b"[" * 101 + b"]" * 101, "more than 100 levels"),
        (b"[" * 200_000, "more than 100 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_names_the_file_and_the_cause(data, message):
    with pytest.raises(UnreadableRun, match=f"^log: .*{message}"):
        read_bytes(data)


def test_a_name_cannot_break_the_line_or_drive_the_terminal():
    with pytest.raises(UnreadableRun) as refusal:
        list(read_stream(io.BytesIO(), "a\n\x1b[2J"))

    assert str(refusal.value).isprintable()


def test_nesting_up_to_the_limit_is_read():
    assert len(decode(b"[" * 100 + b"]" * 100)) == 1


@pytest.mark.parametrize("chunk", [b'"aaaa",', b'"aaaa",\n'])
def test_an_endless_value_is_refused(monkeypatch, chunk):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 10_000)

    def endless():
        yield b"["
        while True:
            yield chunk

    with pytest.raises(UnreadableRun, match="too large: one JSON value"):
        list(read_documents(pipe(endless()), "log"))


def test_a_run_spread_over_many_lines_has_a_limit_too(monkeypatch):
    monkeypatch.setattr(builder, "MAX_CHARACTERS", 10_000)

    with pytest.raises(UnreadableRun, match="too large: one run"):
        read([USER, *openai_step("c", "ls", "x" * 100, 0) * 100])


def test_memory_does_not_grow_with_a_session():
    reply = {"type": "assistant", "message": {"role": "assistant", "content": "x" * 20_000}}
    task = lines([*CLAUDE, reply])

    tracemalloc.start()
    count = sum(1 for _ in read_stream(pipe(task for _ in range(500)), "log"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert count == 500
    assert peak < 500 * len(task) / 10
