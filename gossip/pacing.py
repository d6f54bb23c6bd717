"""Two small tools for deciding when a task runs."""

import math

import trio


class Alarm:
    """Wakes one waiting task. A ring while the task is busy is kept for its next wait."""

    def __init__(self) -> None:
        self._rung = trio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, at_most: float = math.inf) -> None:
        with trio.move_on_after(at_most):
            await self._rung.wait()
        self._rung = trio.Event()


class Rate:
    """A token bucket that holds two seconds' worth."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._tokens = 2 * per_second
        self._counted_at = trio.current_time()

    def allows(self, cost: float = 1) -> bool:
        self._refill()
        if self._tokens < cost:
            return False
        self._tokens -= cost
        return True

    async def wait(self, cost: float = 1) -> None:
        self._refill()
        self._tokens -= cost
        if self._tokens < 0:
            await trio.sleep(-self._tokens / self._per_second)

    def _refill(self) -> None:
        now = trio.current_time()
        self._tokens = min(2 * self._per_second, self._tokens + (now - self._counted_at) * self._per_second)
        self._counted_at = now
