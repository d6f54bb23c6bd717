"""Lessons from text games such as ALFWorld and ScienceWorld, where a run is moves and what they showed."""
