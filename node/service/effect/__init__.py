"""What guidance has done on this node: the ledger of offers and tasks, its sums, and their wording."""
