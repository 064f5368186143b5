"""What several dialects share. This is not a dialect."""
