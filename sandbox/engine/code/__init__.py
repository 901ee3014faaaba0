"""A kind's code: loading it, swapping it, choosing its tier and running it."""
