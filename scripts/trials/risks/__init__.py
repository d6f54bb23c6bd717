"""Cross-validates the classifier of risky advice, and retrains it."""
