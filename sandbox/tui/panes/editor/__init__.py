"""The built-in editor. Only `box` and `editing` are imported before it is first opened."""
