"""The pass manager, and passes that know only traits and interfaces."""
