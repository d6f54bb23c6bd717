"""What the rest is about: a run, a lesson, and the unit that carries a lesson with its vectors."""
