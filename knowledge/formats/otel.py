"""OpenTelemetry traces with GenAI or OpenInference attributes. Each trace is one run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..model.trajectory import Trajectory
from .builder import RunBuilder, run_too_large
from .documents import MAX_CHARACTERS
from .json_object import JsonObject, as_text
from .otel_spans import Span, spans_in
from .prompts import task_in

# Traces interleave and nothing marks the end of one, so the longest silent is closed when room runs out.
_OPEN_TRACES = 1000


@dataclass(slots=True)
class _Trace:
    spans: list[Span] = field(default_factory=list)
    size: int = 0


def recognises_log(head: list[JsonObject]) -> bool:
    first = head[0]
    is_span = first.has("attributes") and (first.has("traceId") or first.has("context"))
    return is_span or first.has("resourceSpans") or first.has("spans")


def read_log(records: Iterable[JsonObject]) -> Iterator[Trajectory]:
    traces: dict[str, _Trace] = {}
    size = 0
    for span in (span for record in records for span in spans_in(record)):
        trace = traces[span.trace] = traces.pop(span.trace, _Trace())
        cost = len(repr(span))
        trace.spans.append(span)
        trace.size += cost
        size += cost
        if trace.size > MAX_CHARACTERS:
            raise run_too_large()
        while len(traces) > _OPEN_TRACES or size > MAX_CHARACTERS:
            closed = traces.pop(next(iter(traces)))
            size -= closed.size
            yield from _run(closed.spans)
    for trace in traces.values():
        yield from _run(trace.spans)


def _run(spans: list[Span]) -> Iterator[Trajectory]:
    spans.sort(key=lambda span: span.start)
    run = RunBuilder("otel")
    run.run_id = spans[0].trace
    run.task = task_in(next((span.prompt for span in spans if span.prompt), ""))
    has_tool_spans = any(span.tool for span in spans)
    previous = None
    for span in spans:
        if span.tool:
            run.step(span.tool.name, span.tool.arguments, span.tool.output, span.tool.failed)
        for call_id, text in span.results.items():
            if run.has_call(call_id):
                run.result(text, call_id=call_id)
        if span.reply and span.reply != previous:  # Two instrumented layers can both log one model call.
            previous = span.reply
            run.say(span.reply.text)
            for call in [] if has_tool_spans else span.reply.calls:
                run.call(as_text(call.get("name")), call.get("arguments"), call_id=as_text(call.get("id")))
    if run:
        yield run.build()
