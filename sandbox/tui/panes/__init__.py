"""The regions that are typed into: the REPL and the editor."""
