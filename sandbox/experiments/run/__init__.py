"""One headless run."""
