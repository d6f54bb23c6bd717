"""Calls an asynchronous model from the writer's thread.

A model's HTTP connections belong to the event loop that opened them, and the agent's loop may be busy, idle
(`run_sync`) or closed (`asyncio.run`). A connection that the writer left in the agent's pool would break the
agent's next request. So the writer gets a copy of the model with empty pools, and all else as it was: keys,
proxies, certificates and retries.
"""

import asyncio
import copy
import logging
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

Result = TypeVar("Result")

_MOST_OBJECTS = 20_000  # An SDK's client is a few hundred. A model that holds its weights is not searched.
_OPAQUE = (type, ModuleType, FunctionType, logging.Logger, asyncio.AbstractEventLoop)


def call_apart(model: Any, call: Callable[[Any], Awaitable[Result]]) -> Result:
    """Runs `call(a copy of the model)` on an event loop of its own."""
    twin, pools = _with_empty_pools(model)

    async def closing() -> Result:
        try:
            return await call(twin)
        finally:
            for pool in pools:
                await pool.aclose()

    return asyncio.run(closing())


def _with_empty_pools(model: Any) -> tuple[Any, list[Any]]:
    """Copies only the objects that lead to a pool, and shares the rest."""
    found = {id(model): model}
    holders: dict[int, list[int]] = defaultdict(list)
    pools = {}
    waiting = deque([model])
    while waiting and len(found) < _MOST_OBJECTS:
        holder = waiting.popleft()
        if any(kind.__name__ == "AsyncConnectionPool" for kind in type(holder).__mro__):  # httpcore's
            pool = pools[id(holder)] = copy.copy(holder)
            pool._connections, pool._requests = [], []
            continue
        for part in _parts(holder):
            holders[id(part)].append(id(holder))
            if id(part) not in found:
                found[id(part)] = part
                waiting.append(part)
    shared, leading = dict(found), list(pools)
    while leading:
        if shared.pop(key := leading.pop(), None) is not None:
            leading += holders[key]
    # `deepcopy` takes what its memo holds for an object as that object's copy.
    return copy.deepcopy(model, shared | pools), list(pools.values())


def _parts(holder: Any) -> list[Any]:
    if isinstance(holder, _OPAQUE):
        return []
    if isinstance(holder, MethodType):
        return [holder.__self__]
    if isinstance(holder, dict):
        return [*holder, *holder.values()]
    if isinstance(holder, list | tuple):
        return list(holder)
    try:
        # Not `getattr`, which a wrapper would pass on to the model that it wraps.
        return list(object.__getattribute__(holder, "__dict__").values())
    except AttributeError:
        return []
