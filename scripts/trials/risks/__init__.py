"""Cross-validates the classifiers of risky advice and of handed-over secrets, and retrains them."""
