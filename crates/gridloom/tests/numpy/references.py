"""What the tests' expressions need beside NumPy and SciPy."""

import numpy as np


def each_matrix(function, a):
    return function(a) if a.ndim <= 2 else [each_matrix(function, it) for it in a]


def run_starts(keys):
    return np.flatnonzero(np.diff(keys.astype(int), prepend=-1))


def scan_by_key(ufunc, a, keys, axis):
    result = a.copy()
    lines, keys = np.moveaxis(result, axis, 0), np.moveaxis(keys, axis, 0)
    for i in range(1, len(lines)):
        joined = ufunc(lines[i - 1], lines[i])
        lines[i] = np.where(keys[i] == keys[i - 1], joined, lines[i])
    return result
