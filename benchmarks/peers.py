"""Times the array workloads of `gridloom bench` on one peer library, and prints a line of JSON.

Each entry is [microseconds a call, milliseconds for the first call]: wall time over a
synchronised batch, and the median of five batches.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

PEERS = ["numpy", "jax", "cupy", "torch", "torch-compile"]
WORKLOADS = [
    "triad",
    "black_scholes",
    "distance",
    "softmax",
    "standardize",
    "column_sums",
    "stencil",
    "transpose_add",
    "nearest",
    "monte_carlo",
    "wide_sum",
    "small_step",
    "cumsum",
    "sort",
    "matmul",
]

Array = Any
Function = Callable[..., Any]


@dataclass(frozen=True)
class Sizes:
    vector: int
    side: int
    rows: int
    columns: int
    points: int
    wide: int
    sort: int
    matrix: int
    batch: int


SIZES = {
    "cpu": Sizes(1 << 25, 4096, 8192, 2048, 1 << 16, 1 << 15, 1 << 22, 1024, 2),
    "gpu": Sizes(1 << 28, 16384, 32768, 4096, 1 << 21, 1 << 18, 1 << 26, 8192, 20),
}


@dataclass(frozen=True)
class Peer:
    """A library, with the few things that each spells its own way."""

    xp: Any
    version: str
    random: Callable[..., Array]
    erf: Function
    sync: Callable[[Any], object]
    jit: Callable[[Function], Function] = lambda function: function
    row_max: Function = lambda x: x.max(1)
    sort: Function | None = None
    # JAX passes its random state as an argument.
    random_state: Callable[[], list[Any]] = list
    random_pair: Callable[..., Any] | None = None


def open_torch(size: str, compiled: bool) -> Peer:
    import torch

    where = "cuda" if size == "gpu" else "cpu"
    return Peer(
        xp=torch,
        version=torch.__version__,
        random=lambda *shape: torch.rand(shape, device=where),
        erf=torch.erf,
        sync=lambda _: size == "gpu" and torch.cuda.synchronize(),
        jit=lambda f: torch.compile(f, dynamic=False) if compiled else f,
        row_max=lambda x: x.amax(1),
        sort=lambda x: torch.sort(x)[0],
    )


def open_jax(size: str) -> Peer:
    import jax

    jax.config.update("jax_platforms", "cuda" if size == "gpu" else "cpu")
    # Otherwise a GPU multiplies matrices in TF32.
    jax.config.update("jax_default_matmul_precision", "highest")
    keys = iter(jax.random.split(jax.random.key(0), 1000))
    return Peer(
        xp=jax.numpy,
        version=jax.__version__,
        random=lambda *shape: jax.random.uniform(next(keys), shape),
        erf=jax.scipy.special.erf,
        sync=jax.block_until_ready,
        jit=jax.jit,
        random_state=lambda: [next(keys)],
        random_pair=lambda n, key: [
            jax.random.uniform(part, (n,)) for part in jax.random.split(key)
        ],
    )


def open_eager(xp: Any, erf: Function, sync: Callable[[Any], object]) -> Peer:
    generator = xp.random.default_rng(0)
    return Peer(
        xp=xp,
        version=xp.__version__,
        random=lambda *shape: generator.random(shape, dtype=xp.float32),
        erf=erf,
        sync=sync,
    )


def open_peer(name: str, size: str) -> Peer:
    if name.startswith("torch"):
        return open_torch(size, compiled=name == "torch-compile")
    if name == "jax":
        return open_jax(size)
    if name == "cupy":
        import cupy
        from cupyx.scipy import special

        return open_eager(cupy, special.erf, lambda _: cupy.cuda.Device().synchronize())
    import numpy
    import scipy.special

    return open_eager(numpy, scipy.special.erf, lambda _: None)


def workloads(
    peer: Peer, n: Sizes
) -> dict[str, tuple[Function, Callable[[], list[Array]]]]:
    """Each workload's function, and what makes its arguments."""
    xp = peer.xp

    def black_scholes(spot: Array, strike: Array, years: Array) -> Any:
        spread = 0.3 * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + 0.065 * years) / spread
        n1 = 0.5 + 0.5 * peer.erf(d1 * 0.70710678)
        n2 = 0.5 + 0.5 * peer.erf((d1 - spread) * 0.70710678)
        discounted = strike * xp.exp(-0.02 * years)
        call = spot * n1 - discounted * n2
        return call, call - spot + discounted

    def softmax(x: Array) -> Array:
        e = xp.exp(x - peer.row_max(x)[:, None])
        return e / e.sum(1)[:, None]

    def standardize(x: Array) -> Array:
        centred = x - x.mean(1)[:, None]
        return centred / xp.sqrt((centred * centred).mean(1)[:, None] + 1e-5)

    def stencil(u: Array) -> Array:
        return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    def nearest(points: Array, centres: Array) -> Array:
        return ((points[:, None, :] - centres[None, :, :]) ** 2).sum(2).argmin(1)

    def monte_carlo(*state: Any) -> Array:
        if peer.random_pair:
            x, y = peer.random_pair(n.vector, *state)
        else:
            x, y = peer.random(n.vector), peer.random(n.vector)
        return (x * x + y * y < 1).sum()

    def small_step(x: Array, v: Array) -> Any:
        v = v - 0.01 * xp.sin(x)
        return x + 0.01 * v, v

    def vectors(count: int, length: int) -> Callable[[], list[Array]]:
        return lambda: [peer.random(length) + 0.5 for _ in range(count)]

    def shaped(*shapes: tuple[int, int]) -> Callable[[], list[Array]]:
        return lambda: [peer.random(*shape) for shape in shapes]

    table, square = (n.rows, n.columns), (n.side, n.side)
    return {
        "triad": (lambda b, c: b + 3.0 * c, vectors(2, n.vector)),
        "black_scholes": (black_scholes, vectors(3, n.vector // 4)),
        "distance": (lambda x, y: ((x - y) * (x - y)).sum(), vectors(2, n.vector)),
        "softmax": (softmax, shaped(table)),
        "standardize": (standardize, shaped(table)),
        "column_sums": (lambda x: (x * x).sum(0), shaped(table)),
        "stencil": (stencil, shaped(square)),
        "transpose_add": (lambda a, b: a + b.T, shaped(square, square)),
        "nearest": (nearest, shaped((n.points, 8), (64, 8))),
        "monte_carlo": (monte_carlo, peer.random_state),
        "wide_sum": (lambda *xs: sum(xs[1:], xs[0]), vectors(600, n.wide)),
        "small_step": (small_step, vectors(2, 4096)),
        "cumsum": (lambda x: xp.cumsum(x, 0), vectors(1, n.vector)),
        "sort": (peer.sort or xp.sort, vectors(1, n.sort)),
        "matmul": (lambda a, b: a @ b, shaped(*[(n.matrix, n.matrix)] * 2)),
    }


def measure(
    peer: Peer, function: Function, arguments: list[Array], batch: int
) -> list[float]:
    def seconds_a_call(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = function(*arguments)
        peer.sync(result)
        return (time.perf_counter() - start) / calls

    first = seconds_a_call(1)
    seconds_a_call(2)
    median = statistics.median(seconds_a_call(batch) for _ in range(5))
    return [round(median * 1e6, 1), round(first * 1e3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("size", choices=list(SIZES))
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    options = parser.parse_args()

    peer, sizes = open_peer(options.peer, options.size), SIZES[options.size]
    known = workloads(peer, sizes)
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no workload is named {unknown[0]}; try {', '.join(known)}")
    results = {}
    for name in options.names or WORKLOADS:
        function, arguments = known[name]
        batch = 1000 if name == "small_step" else sizes.batch
        results[name] = measure(peer, peer.jit(function), arguments(), batch)
    print(json.dumps({"peer": options.peer, "version": peer.version, **results}))


if __name__ == "__main__":
    main()
