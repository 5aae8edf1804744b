"""The twins of the groups `fusion`, `awkward` and `algorithms`."""

from collections.abc import Callable, Sequence
from typing import Any

from libraries import Array, Function, Peer, Workloads
from shapes import Shapes


def workloads(peer: Peer, n: Shapes) -> Workloads:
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
        return peer.cast(8 * noise, "uint8") if is_bytes else noise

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
