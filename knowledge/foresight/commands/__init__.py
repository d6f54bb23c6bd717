"""Foresight for real tools: whether a command will fail here, with which error, and what worked instead.

shapes        The ways in which two command lines can be alike
conversation  How each shape has fared so far in one conversation
forecaster    What earlier runs say of a shape that stands so, and the gate that a warning must pass
facts         The weights and tallies that it learns
remedies      What worked after a failure
runs          The commands of a finished run
"""
