"""What may be published from a run, and what advice waits for a person before an agent gets it."""
