"""Semantic memory: the forms that a rule takes, and the evidence for it here and on peers."""
