"""Whether a real agent gains from what a teammate was told."""
