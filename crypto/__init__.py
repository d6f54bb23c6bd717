"""Identity, signed records, tickets and membership."""
