"""Dialects that are defined elsewhere: in TableGen, or in IRDL."""
