"""Takes secrets and personal details out of text before it is signed or leaves the machine."""

from .commands import redact_commands
from .credentials import redact_credentials
from .keys import redact_keys, redact_private_keys
from .layouts import redact_columns, redact_lists
from .personal import redact_emails, redact_homes

__all__ = ["redact"]

# Credentials go before e-mail addresses, since `user:password@host.com` ends like one.
_RULES = (
    redact_private_keys,
    redact_credentials,
    redact_commands,
    redact_lists,
    redact_columns,
    redact_emails,
    redact_homes,
    redact_keys,
)
_MAX_PASSES = 8


def redact(text: str) -> str:
    """`text` with secrets as <secret>, addresses as <email> and home folders as ~. Touches no network."""
    # A replacement changes the context of its neighbours, so repeat until nothing moves.
    for _ in range(_MAX_PASSES):
        before = text
        for rule in _RULES:
            text = rule(text)
        if text == before:
            break
    return text
