"""Simulated time and connections, on which the real door and sync run without sockets or threads."""

import math
import random
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from unittest.mock import patch

import trio

from fedke.crypto.identity import Identity
from fedke.crypto.packing import pack, unpack
from fedke.gossip.errors import PeerError

SKEW = ContextVar("SKEW", default=0.0)  # Seconds by which the running peer's clock is wrong.
_EPOCH = 1_800_000_000


@contextmanager
def seeded(chance):
    """Keys, salts, clocks and the order in which tasks run all follow from `chance`."""

    async def inline(work, *arguments, **_):
        # Letting other tasks in every time costs more, and gives no order that this does not.
        await (trio.lowlevel.checkpoint if chance.random() < 0.3 else trio.lowlevel.checkpoint_if_cancelled)()
        return work(*arguments)

    state = random.getstate()
    random.seed(chance.random())
    with ExitStack() as stack:
        stack.callback(random.setstate, state)
        for name, value in {
            "os.urandom": chance.randbytes,
            "fedke.crypto.identity.Identity.generate": lambda: Identity(chance.randbytes(32)),
            "time.time_ns": lambda: int((_EPOCH + trio.current_time() + SKEW.get()) * 1e9),
            "trio.to_thread.run_sync": inline,
            # The two switches that trio itself sets for Hypothesis.
            "trio._core._run._ALLOW_DETERMINISTIC_SCHEDULING": True,
            "trio._core._run._r": random.Random(chance.random()),
        }.items():
            stack.enter_context(patch(name, value))
        yield


class Link:
    """A connection between two peers. As with TCP, each stream keeps its order and a loss ends them all."""

    def __init__(self, dialler, listener, weather):
        self.peers, self.weather = (dialler, listener), weather
        self.scope = trio.CancelScope()
        self.pipes = defaultdict(lambda: trio.open_memory_channel(math.inf))


class End:
    """What the door and sync use of a `Connection`."""

    wire = SimpleNamespace(same_machine=False)

    def __init__(self, link, own, other):
        self._link, self._own, self.key = link, own, other

    async def open(self, protocol):
        return self._stream(protocol, self._own)

    async def accept(self, protocol):
        return self._stream(protocol, self.key)

    def offer(self, *protocols):
        pass

    def trust(self):
        pass

    def _stream(self, protocol, opener):
        pipes = self._link.pipes
        return _Stream(
            pipes[protocol, opener, self.key][0], pipes[protocol, opener, self._own][1], self._link
        )


class _Stream:
    def __init__(self, outgoing, incoming, link):
        self._outgoing, self._incoming, self._link = outgoing, incoming, link

    async def send(self, message):
        weather = self._link.weather
        if weather.loses():
            raise PeerError("was cut off")
        weather.sent.append((self._link.peers, message))
        await self._outgoing.send((trio.current_time() + weather.delay(), pack(message)))

    async def receive(self, max_bytes):
        due, data = await self._incoming.receive()
        await trio.sleep_until(due)
        assert len(data) <= max_bytes
        return unpack(data)


class EmptyBook:
    """Simulated peers need no addresses."""

    version = 0

    async def tell(self, _):
        return []

    async def hear(self, *_):
        pass


class Weather:
    def __init__(self, chance):
        self._chance = chance
        self.loss = chance.choice([0.01, 0.05, 0.2])
        self.slowness = chance.choice([0.05, 0.3, 1])
        self.sent = []

    def calm(self):
        self.loss, self.slowness = 0, 0.02

    def loses(self):
        return self._chance.random() < self.loss

    def delay(self):
        return self._chance.expovariate(1 / self.slowness)
