"""What that process is asked: commands and REPL entries."""
