"""The two ways to predict an observation, and the track record that says when to trust each."""
