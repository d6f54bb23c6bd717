"""What scripts/bench runs. docs/measurements.md gives the method and the figures."""
