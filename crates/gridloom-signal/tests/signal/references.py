"""What the tests' expressions need beside NumPy and SciPy."""

import itertools

import numpy as np
from scipy import signal


def save_designs(folder):
    """Each line is a filter's name and then its sections, or else its `b` and `a` of one length."""
    sections = {
        "low": signal.butter(8, 0.1, output="sos"),
        "narrow": signal.butter(16, 0.001, output="sos"),
        "high": signal.cheby1(5, 1, 0.002, "high", output="sos"),
        "band": signal.ellip(6, 0.5, 80, [0.2, 0.21], "band", output="sos"),
        "notch": signal.tf2sos(*signal.iirnotch(0.9, 200)),
    }
    polynomials = {
        "low": signal.butter(6, 0.1),
        "high": signal.butter(5, 0.05, "high"),
        "band": signal.cheby2(4, 40, [0.2, 0.3], "band"),
        "steep": signal.ellip(7, 0.5, 70, 0.3),
        "comb": signal.iircomb(0.02, 30),
        "rumble": signal.butter(4, 0.01, "high"),
        "repeated": (np.poly([-1.0] * 5), np.poly([0.5] * 5)),
        "delayed": ([0, 0, 0, 1, 0.5], [2, -1, 0.5, 0.2, 0.1]),
    }
    delicate = {"stop": signal.butter(8, [0.001, 0.8], "stop", output="sos")}
    files = {"sections": sections, "polynomials": polynomials, "delicate": delicate}
    for name, designs in files.items():
        with open(f"{folder}/{name}", "w") as file:
            for label, design in designs.items():
                print(label, *np.ravel(design), file=file)


def not_finite_as_nan(a):
    return np.where(np.isfinite(a), a, np.nan)


def batched(function, a, rank):
    """Applies `function` to the last `rank` axes."""
    return function(a) if a.ndim == rank else [batched(function, x, rank) for x in a]


def overlap_add(frames, axis, step):
    frames = np.moveaxis(frames, axis, -2)
    count, length = frames.shape[-2:]
    sums = np.zeros((*frames.shape[:-2], (count - 1) * step + length))
    places = np.arange(count)[:, None] * step + np.arange(length)
    np.add.at(sums, (..., places), frames)
    return np.moveaxis(sums, -1, axis)


def catmull_rom(grid, coordinates):
    """Keys's kernel, with the edges repeated."""
    whole, total = np.floor(coordinates).astype(int), 0
    for steps in itertools.product([-1, 0, 1, 2], repeat=len(coordinates)):
        places = [i + step for i, step in zip(whole, steps)]
        t = abs(coordinates - places)
        near, far = (1.5 * t - 2.5) * t * t + 1, ((2.5 - t / 2) * t - 4) * t + 2
        clamped = tuple(np.clip(i, 0, n - 1) for i, n in zip(places, grid.shape))
        total += grid[clamped] * np.where(t < 1, near, far).prod(0)
    return total


def layer(x, w, stride, padding, dilation):
    x = np.pad(x, [(0, 0), (0, 0), *((p, p) for p in padding)])
    spans = [(k - 1) * d + 1 for k, d in zip(w.shape[2:], dilation)]
    spread = np.zeros((*w.shape[:2], *spans))
    spread[..., *(slice(None, None, d) for d in dilation)] = w
    sums = [[signal.correlate(a, f, "valid", "direct")[0] for f in spread] for a in x]
    return np.array(sums)[..., *(slice(None, None, s) for s in stride)]


def gradient(loss, shape):
    """By differences, which are exact since the loss is linear."""
    units = np.eye(np.prod(shape)).reshape(-1, *shape)
    return np.reshape([loss(unit) for unit in units], shape)
