"""What became of the lessons that were served."""
