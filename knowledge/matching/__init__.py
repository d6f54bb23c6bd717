"""Whether a lesson bears on what an agent is doing, judged by its cues and not by meaning."""
