"""What fedke asks of a language model. Every reply is checked in code, and every call blocks."""

from .adapting import Adapted, adapt_with
from .distilling import distil_with
from .merging import merge_with
from .replies import UnusableReply
from .scrubbing import redacted

__all__ = ["Adapted", "UnusableReply", "adapt_with", "distil_with", "merge_with", "redacted"]
