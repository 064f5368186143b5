"""The rewriter, patterns, rules, the folder and the drivers."""
