"""Standing rules, kept in the words of the person or the agent that stated them."""
