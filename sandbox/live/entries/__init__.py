"""What a running world is asked: commands and REPL entries."""
