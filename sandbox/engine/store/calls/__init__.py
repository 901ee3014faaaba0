"""What is kept while agents' calls run, so that one can be judged or taken back."""
