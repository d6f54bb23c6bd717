"""What a run did, read from its steps: commands, edits and errors."""
