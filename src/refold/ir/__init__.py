"""Operations, values, builtin types and attributes, locations, op declarations, traits and the verifier."""
