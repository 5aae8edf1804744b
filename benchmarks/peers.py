"""Times the array workloads of `gridloom bench` on one peer library, and prints a line of JSON.

Each entry is [microseconds a call, milliseconds for the first call]: wall time over a
synchronised batch, and the median of five batches.
"""

import argparse
import itertools
import json
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from shapes import GRIDLOOM, SIZES, Shapes, shapes_by_variant

PEERS = ["numpy", "jax", "cupy", "torch", "torch-compile"]

Array = Any
Function = Callable[..., Any]


@dataclass(frozen=True)
class Peer:
    """A library, with the few things that each spells its own way."""

    xp: Any
    version: str
    # Takes a shape and the name of a float type.
    random: Callable[[tuple[int, ...], str], Array]
    erf: Function
    sync: Callable[[Any], object]
    jit: Callable[[Function], Function] = lambda function: function
    to_bytes: Function = lambda x: x.astype("uint8")
    reverse: Function = lambda x: x[..., ::-1]
    sort: Function | None = None
    use_dtype: Callable[[str], object] = lambda _: None
    # JAX passes its random state as an argument.
    random_state: Callable[[], list[Any]] = list
    random_pair: Callable[..., Any] | None = None


def open_torch(size: str, compiled: bool) -> Peer:
    import torch

    def compile_afresh(function: Function) -> Function:
        # After a few shapes of one function it would give up compiling.
        torch.compiler.reset()
        return torch.compile(function, dynamic=False)

    where = "cuda" if size == "gpu" else "cpu"
    return Peer(
        xp=torch,
        version=torch.__version__,
        random=lambda shape, dtype: torch.rand(
            shape, dtype=getattr(torch, dtype), device=where
        ),
        erf=torch.erf,
        sync=lambda _: size == "gpu" and torch.cuda.synchronize(),
        jit=compile_afresh if compiled else lambda function: function,
        to_bytes=lambda x: x.byte(),
        reverse=lambda x: x.flip(-1),
        sort=lambda x: torch.sort(x)[0],
    )


def open_jax(size: str) -> Peer:
    import jax

    jax.config.update("jax_platforms", "cuda" if size == "gpu" else "cpu")
    # Otherwise a GPU multiplies matrices in TF32.
    jax.config.update("jax_default_matmul_precision", "highest")
    keys = map(jax.random.key, itertools.count())
    return Peer(
        xp=jax.numpy,
        version=jax.__version__,
        random=lambda shape, dtype: jax.random.uniform(next(keys), shape, dtype),
        erf=jax.scipy.special.erf,
        sync=jax.block_until_ready,
        jit=jax.jit,
        use_dtype=lambda dtype: jax.config.update("jax_enable_x64", dtype == "float64"),
        random_state=lambda: [next(keys)],
        random_pair=lambda shape, dtype, key: [
            jax.random.uniform(part, shape, dtype) for part in jax.random.split(key)
        ],
    )


def open_eager(xp: Any, erf: Function, sync: Callable[[Any], object]) -> Peer:
    generator = xp.random.default_rng(0)
    return Peer(
        xp=xp,
        version=xp.__version__,
        random=lambda shape, dtype: generator.random(shape, dtype=dtype),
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
    peer: Peer, n: Shapes
) -> dict[str, tuple[Function, Callable[[], list[Array]]]]:
    """Each workload's function, and what makes its arguments."""
    xp, axis, is_bytes = peer.xp, n.axis, n.dtype == "uint8"

    def kept(reduced: Array) -> Array:
        return reduced[:, None] if axis == 1 else reduced[None, :]

    def black_scholes(spot: Array, strike: Array, years: Array) -> Any:
        spread = 0.3 * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + 0.065 * years) / spread
        n1 = 0.5 + 0.5 * peer.erf(d1 * 0.70710678)
        n2 = 0.5 + 0.5 * peer.erf((d1 - spread) * 0.70710678)
        discounted = strike * xp.exp(-0.02 * years)
        call = spot * n1 - discounted * n2
        return call, call - spot + discounted

    def softmax(x: Array) -> Array:
        e = xp.exp(x - kept(xp.amax(x, axis)))
        return e / kept(e.sum(axis))

    def standardize(x: Array) -> Array:
        centred = x - kept(x.mean(axis))
        return centred / xp.sqrt(kept((centred * centred).mean(axis)) + 1e-5)

    def stencil(u: Array) -> Array:
        total = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return total >> 2 if is_bytes else 0.25 * total

    def nearest(points: Array, centres: Array) -> Array:
        return ((points[:, None, :] - centres[None, :, :]) ** 2).sum(2).argmin(1)

    def monte_carlo(*state: Any) -> Array:
        if peer.random_pair:
            x, y = peer.random_pair((n.vector,), n.dtype, *state)
        else:
            x, y = peer.random((n.vector,), n.dtype), peer.random((n.vector,), n.dtype)
        return (x * x + y * y < 1).sum()

    def small_step(x: Array, v: Array) -> Any:
        v = v - 0.01 * xp.sin(x)
        return x + 0.01 * v, v

    def stored(shape: tuple[int, ...], least: float) -> Array:
        if n.view == "AllButFirst":
            shape = (*shape[:-1], shape[-1] + 1)
        noise = peer.random(shape, "float32" if is_bytes else n.dtype) + least
        return peer.to_bytes(8 * noise) if is_bytes else noise

    def vectors(count: int, length: int) -> Callable[[], list[Array]]:
        return lambda: [stored((length,), 0.5) for _ in range(count)]

    def shaped(*shapes: Sequence[int]) -> Callable[[], list[Array]]:
        return lambda: [stored(tuple(shape), 0) for shape in shapes]

    return {
        "triad": (lambda b, c: b + 3 * c, vectors(2, n.vector)),
        "black_scholes": (black_scholes, vectors(3, n.options)),
        "distance": (lambda x, y: ((x - y) * (x - y)).sum(), vectors(2, n.vector)),
        "softmax": (softmax, shaped(n.table)),
        "standardize": (standardize, shaped(n.table)),
        "column_sums": (lambda x: (x * x).sum(1 - axis), shaped(n.table)),
        "stencil": (stencil, shaped(n.field)),
        "transpose_add": (lambda a, b: a + b.T, shaped(n.field, n.field[::-1])),
        "nearest": (nearest, shaped((n.points, 8), (n.centres, 8))),
        "monte_carlo": (monte_carlo, peer.random_state),
        "wide_sum": (lambda *xs: sum(xs[1:], xs[0]), vectors(600, n.wide)),
        "small_step": (small_step, vectors(2, n.small)),
        "cumsum": (lambda x: xp.cumsum(x, 0), vectors(1, n.vector)),
        "sort": (peer.sort or xp.sort, vectors(1, n.sorted)),
        "matmul": (lambda a, b: a @ b, shaped(*[(n.matrix, n.matrix)] * 2)),
    }


def through_view(peer: Peer, view: str, function: Function) -> Function:
    """The view is taken inside the function, where a compiler can fuse it."""
    if view == "Whole":
        return function
    take = peer.reverse if view == "Reversed" else lambda x: x[..., 1:]
    return lambda *arrays: function(*[take(array) for array in arrays])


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
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("names", nargs="+", metavar="NAME[/VARIANT]")
    parser.add_argument("--gridloom", default=GRIDLOOM, help="gives the shapes")
    options = parser.parse_args()

    variants = shapes_by_variant(options.gridloom, options.size)
    peer, results = open_peer(options.peer, options.size), {}
    for name in options.names:
        workload, _, variant = name.partition("/")
        try:
            shapes = variants[variant]
            function, arguments = workloads(peer, shapes)[workload]
        except KeyError:
            parser.error(f"no workload is named {name}")
        peer.use_dtype(shapes.dtype)
        function = peer.jit(through_view(peer, shapes.view, function))
        batch = 1000 if workload == "small_step" else shapes.batch
        results[name] = measure(peer, function, arguments(), batch)
    print(json.dumps({"peer": options.peer, "version": peer.version, **results}))


if __name__ == "__main__":
    main()
