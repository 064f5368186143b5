"""Operations, values, locations, dialects, and the roots of types and attributes."""
