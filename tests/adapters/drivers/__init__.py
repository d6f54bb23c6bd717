"""Programs that use the adapters as a user would. Each runs in its framework's environment."""
