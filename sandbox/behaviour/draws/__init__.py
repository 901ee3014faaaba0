"""What is made of an agent's random numbers, by `me`, `random` and `numpy.random` alike."""
