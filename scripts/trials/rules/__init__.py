"""Trains and cross-validates the classifier that tells a person's rule from any other reply."""
