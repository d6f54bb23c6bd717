"""The node's log: node.log in the home folder, rotated. It holds no lesson, query or run."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ...knowledge.plain import plain
from ...knowledge.privacy.redaction import redact
from .paths import Home

_OLD_LOGS = 3


class _Redacting(logging.Formatter):
    """A library's error message may quote the text that it choked on."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(plain(super().format(record)))


def log_files(home: Home) -> list[Path]:
    return [home.log, *(Path(f"{home.log}.{number + 1}") for number in range(_OLD_LOGS))]


def start_logging(home: Home) -> None:
    handler = RotatingFileHandler(home.log, maxBytes=5 << 20, backupCount=_OLD_LOGS, encoding="utf-8")
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False  # On a full disk it would print each message, unredacted, to stderr.
    logging.getLogger().handlers = [handler]
    logging.getLogger("fedke").setLevel(logging.INFO)
