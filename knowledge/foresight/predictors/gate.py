"""Selective foresight: a confidence threshold that follows one predictor's own hits and misses."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import islice

DEFAULT_PRECISION = 0.95

_WINDOW = 1_000
_MIN_CONFIDENCE = 0.5
_MAX_DOUBT = 4  # Times the share of misses allowed: easy hits must not pay for showing a doubtful guess.
_ALLOWANCE = 0.8  # Of the misses that the precision allows: a threshold does worse than on its own record.
_CAUTION = 1.25  # Standard errors. At 95%, the gate first opens after 38 hits without a miss.
_ALARM = 3  # Standard errors.
_RECENT = 20  # Confident predictions that are watched for a sudden change.
_REFRESH = 10  # Hits between calibrations. A miss always brings one.


class Gate:
    def __init__(self, record: Iterable[tuple[float, bool]] = ()) -> None:
        self.record = deque(record, maxlen=_WINDOW)  # (confidence, right), oldest first.
        self._thresholds: dict[float, float | None] = {}
        self._hits_since = 0

    def note(self, confidence: float, right: bool) -> None:
        if confidence < _MIN_CONFIDENCE:
            return
        self.record.append((confidence, right))
        self._hits_since += 1
        if not right or self._hits_since >= _REFRESH or None in self._thresholds.values():
            self._thresholds, self._hits_since = {}, 0

    @property
    def accuracy(self) -> float:
        """Of its latest confident predictions; 1 until it has made some."""
        latest = [right for _, right in islice(reversed(self.record), _RECENT)]
        return (sum(latest) + 1) / (len(latest) + 1)

    def passes(self, confidence: float, precision: float) -> bool:
        threshold = self.threshold(precision)
        return threshold is not None and confidence >= threshold

    def threshold(self, precision: float) -> float | None:
        """The lowest confidence above which the record shows that precision. None: show nothing."""
        if precision not in self._thresholds:
            self._thresholds[precision] = self._calibrate(precision)
        return self._thresholds[precision]

    def _calibrate(self, precision: float) -> float | None:
        aim = 1 - _ALLOWANCE * (1 - precision)
        threshold, hits, spread = None, 0, math.sqrt(aim * (1 - aim))
        ranked = sorted(self.record, reverse=True)
        for count, (confidence, right) in enumerate(ranked, 1):
            hits += right
            last_of_equals = count == len(ranked) or ranked[count][0] < confidence
            if last_of_equals and hits >= count * aim + _CAUTION * spread * math.sqrt(count):
                threshold = confidence
        if threshold is None:
            return None
        threshold = max(threshold, 1 - _MAX_DOUBT * (1 - precision))
        # A long good record would outweigh a change for hundreds of steps.
        recent = [right for confidence, right in self.record if confidence >= threshold][-_RECENT:]
        changed = sum(recent) < len(recent) * precision - _ALARM * spread * math.sqrt(len(recent))
        return None if changed else threshold
