"""What a node derives from its records in order to answer quickly. All of it is a cache."""
