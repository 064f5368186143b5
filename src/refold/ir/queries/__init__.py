"""Questions about IR: validity, symbols, effects, dominance and constants."""
