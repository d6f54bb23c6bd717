"""`fedke demo`. scripts/record-demo recorded its runs: real frameworks and commands, a scripted model."""
