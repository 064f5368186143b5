"""Running the interpreter's own definitions of ops on unknown values, and asking z3 about what comes out."""
