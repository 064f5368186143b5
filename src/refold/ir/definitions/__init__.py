"""What the core knows about each kind of op: its fields, their constraints, and how they are stored."""
