"""numpy as agents' code gets it in Python: with the results of `compiler.library.arrays`."""
