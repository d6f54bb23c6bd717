"""Long measurements, each a module that `scripts/trial NAME` runs."""
