"""Links, as `setup`, `update`, the REPL and programs see them. Changes land at once."""
