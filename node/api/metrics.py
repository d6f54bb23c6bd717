"""Prometheus metrics: the node's status as gauges, and how long each verb takes."""

from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..service.status.operating import Status

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10)


class Metrics(Collector):
    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status
        self._registry = registry = CollectorRegistry()
        self.requests = Histogram(
            "fedke_request_seconds", "API calls.", ["verb", "status"], buckets=_SECONDS, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        status = self._status()
        llm = status["llm"]
        for name, meaning, value in (
            ("units", "Live units.", status["units"]),
            ("pool", "Representatives.", status["pool"]),
            ("members", "Active members.", status["members"]),
            ("peers", "Connected peers.", status["peers"]),
            ("peers_in_sync", "Connected peers that hold the same records.", status["peers_in_sync"]),
            ("pending", "Lessons that wait for review.", status["pending"]),
            ("warnings", "Warnings in the node's status.", len(status["warnings"])),
            ("llm_queued", "Runs that wait for the language model.", llm["queued"]),
            ("llm_failed", "Runs that the language model failed on.", llm["failed"]),
        ):
            yield GaugeMetricFamily(f"fedke_{name}", meaning, value)
        yield CounterMetricFamily("fedke_llm_prompt_tokens", "Tokens sent.", llm["prompt_tokens"])
        yield CounterMetricFamily("fedke_llm_reply_tokens", "Tokens received.", llm["reply_tokens"])
