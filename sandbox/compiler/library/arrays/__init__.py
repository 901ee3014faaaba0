"""numpy's arrays, written in the subset as `prelude` is. Python never runs any of it.

An array's type is its kind of number and its count of axes. Its sizes may vary. An item is a plain
Python number, a sum goes from left to right, and functions such as `exp` are the C library's: a
host must make Python do the same. See `markers.EXACT_ARRAYS`.
"""
