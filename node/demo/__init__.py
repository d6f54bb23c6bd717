"""`fedke demo`. `scripts/trial record_demo` recorded its runs, with real frameworks and a scripted model."""
