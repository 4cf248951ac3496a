"""What the agent sees: the tail as a valid conversation, kept to a limit, in each provider's format."""
