"""Built-in dialects, each imported on first use."""
