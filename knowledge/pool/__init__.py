"""The pool rule: score the units, order them, and fold each redundant one under a better one.

Every peer must get the same answer, so this package uses integers and ASCII case rules only, reads no clock
and does no I/O. A change to any result here is a new `settings.RULE_VERSION`.
"""
