"""Wraps a method of one agent, where its framework offers no hook, and adds guidance to its messages."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

Method = Callable[..., Any]


def around(target: Any, name: str) -> Callable[[Method], None]:
    """The decorated function takes the method's place, and is given the method as its first argument."""

    def install(wrapper: Method) -> None:
        # Attaching again, as a notebook's cell does, replaces the first wrapper.
        method = getattr(target, name)
        method = getattr(method, "unguided", method)
        wrapped: Any = update_wrapper(partial(wrapper, method), method)
        wrapped.unguided = method
        setattr(target, name, wrapped)

    return install


def followed_by(content: Any, note: str) -> Any:
    """A message's content, which is a string or a list of blocks, with guidance at its end."""
    return content + (f"\n\n{note}" if isinstance(content, str) else [{"type": "text", "text": note}])
