"""The pool rule: which units are visible, how they cluster, and the digest by which peers compare that.

It takes the live units with their scores (`utility`), in order of score and then id, and has four steps.

1. A unit that a signed judgement replaces is hidden (`judgements`).
2. Of the rest, the first with each advice is visible and hides its copies (`advice`). Only these two steps
   hide anything, and neither looks at a vector, because vectors put "CSV to JSON" beside "JSON to CSV".
3. Visible units cluster by their situation, within one scope (`clusters`). A situation leads unless an
   earlier leader is near it (`nearness`). In a large scope only some pairs are compared (`blocks`).
4. The digest adds up a hash of each unit's place (`digest`).

Every peer must get the same answer, so this package counts in integers, uses ASCII's case rules only, reads
no clock and does no I/O. A change to any result here is a new `settings.RULE_VERSION`.
"""
