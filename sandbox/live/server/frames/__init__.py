"""What a view shows of one moment, and the figures and traces that go into it."""
