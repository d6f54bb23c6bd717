"""ScienceWorld, played live by two scripted agents."""
