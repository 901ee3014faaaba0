"""What is read from a behaviour's tree, or changed in it, before it runs."""
