"""The twins of the group `everyday`, each in the fastest spelling that its peer offers."""

import importlib
import math
from collections.abc import Sequence

from libraries import Array, Function, Peer, Workloads


class Inputs:
    """Makes the same inputs as `gridloom bench`, in NumPy or on a GPU in CuPy."""

    def __init__(self, peer: Peer, size: str, shrink: int) -> None:
        self.peer, self.shrink, self.on_gpu = peer, shrink, size == "gpu"
        self.base = importlib.import_module("cupy" if self.on_gpu else "numpy")
        self.is_torch = peer.name == "torch"
        self.small_side = 256 if shrink > 1 else 1024

    def noise(self, seed: int, *shape: int) -> Array:
        word = self.base.uint64
        odd = word(0x9E3779B97F4A7C15)
        bits = (self.base.arange(math.prod(shape), dtype=word) + word(seed << 40)) * odd
        bits = (bits ^ (bits >> word(29))) * odd
        bits = (bits ^ (bits >> word(32))) * odd
        return ((bits >> word(40)).astype("float32") / 2**24).reshape(shape)

    def doubles(self, seed: int, *shape: int) -> Array:
        return self.noise(seed, *shape).astype("float64")

    def integers(self, seed: int, shape: Sequence[int], end: int, dtype: str) -> Array:
        return (self.noise(seed, *shape) * end).astype(dtype)

    def indices(self, seed: int, shape: Sequence[int], end: int) -> Array:
        return self.integers(seed, shape, end, "int64" if self.is_torch else "int32")

    def handed_over(self, arrays: list[Array]) -> list[Array]:
        if self.on_gpu:
            self.base.cuda.Device().synchronize()
            self.base.get_default_memory_pool().free_all_blocks()
        return [self.peer.adopt(array) for array in arrays]

    def checksum(self, result: Array) -> float:
        """The sum of the magnitudes, weighted so that their order matters."""
        self.peer.sync(result)
        if self.peer.name in ["torch", "jax"]:
            result = self.base.from_dlpack(result.reshape(-1))
        flat = self.base.asarray(result).ravel().astype("float64")
        return float((abs(flat) * (self.base.arange(flat.size) % 7 + 1)).sum())

    def repeated(self, steps: int, step: Function) -> Function:
        """A loop whose `step` takes its number and the array, which it may change."""

        def run(x: Array) -> Array:
            if self.peer.name == "jax":
                import jax

                return jax.lax.fori_loop(0, steps, step, x)
            x = x.clone() if self.is_torch else x.copy()
            for number in range(steps):
                x = step(number, x)
            return x

        return run

    def convolve(self, x: Array, taps: Array, mode: str) -> Array:
        if self.is_torch:
            correlate = [self.peer.xp.conv1d, self.peer.xp.conv2d][x.ndim - 1]
            flipped = taps.flip(list(range(x.ndim)))
            return correlate(x[None, None], flipped[None, None], padding=mode)[0, 0]
        if x.ndim == 1:
            return self.peer.xp.convolve(x, taps, mode)
        return self.peer.signal.convolve2d(x, taps, mode)

    def histogram(self, x: Array, bins: int, low: float, high: float) -> Array:
        if self.is_torch:
            return x.histc(bins, low, high)
        return self.peer.xp.histogram(x, bins, (low, high))[0]

    def scatter_add(self, places: int, at: Array, values: Array) -> Array:
        shape = (places, *values.shape[1:])
        if self.is_torch:
            return values.new_zeros(shape).index_add_(0, at, values)
        totals = self.peer.xp.zeros(shape, values.dtype)
        if self.peer.name == "jax":
            return totals.at[at].add(values)
        self.peer.xp.add.at(totals, at, values)
        return totals

    def top_k(self, x: Array, k: int) -> Array:
        if self.is_torch:
            return x.topk(k)[0]
        if self.peer.name == "jax":
            import jax

            return jax.lax.top_k(x, k)[0]
        return -self.peer.xp.sort(-self.peer.xp.partition(x, -k, -1)[..., -k:], -1)


def neighbours(u: Array) -> Array:
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]


def workloads(inputs: Inputs) -> Workloads:
    peer, is_torch, k, n = (
        inputs.peer,
        inputs.is_torch,
        inputs.shrink,
        inputs.small_side,
    )
    xp, noise = peer.xp, inputs.noise

    def softmax(x: Array, axis: int) -> Array:
        if is_torch:
            return x.softmax(axis)
        weights = xp.exp(x - xp.amax(x, axis, keepdims=True))
        return weights / weights.sum(axis, keepdims=True)

    def heat_3d(u: Array) -> Array:
        middle = u[1:-1, 1:-1, 1:-1]
        around = neighbours(u[..., 1:-1]) + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]
        return middle + 0.125 * (around - 6 * middle)

    def flux_limiter(u: Array) -> Array:
        laplacian = 4 * u[1:-1, 1:-1] - neighbours(u)
        down = laplacian[1:, 1:-1] - laplacian[:-1, 1:-1]
        down = xp.where(down * (u[2:-1, 2:-2] - u[1:-2, 2:-2]) > 0, 0, down)
        across = laplacian[1:-1, 1:] - laplacian[1:-1, :-1]
        across = xp.where(across * (u[2:-2, 2:-1] - u[2:-2, 1:-2]) > 0, 0, across)
        outflow = down[1:] - down[:-1] + across[:, 1:] - across[:, :-1]
        return u[2:-2, 2:-2] - 0.1 * outflow

    def life(cells: Array) -> Array:
        column = cells + xp.roll(cells, 1, 0) + xp.roll(cells, -1, 0)
        around = column + xp.roll(column, 1, 1) + xp.roll(column, -1, 1) - cells
        return peer.cast((around == 3) | ((around == 2) & (cells == 1)), "uint8")

    def sobel(x: Array) -> Array:
        if is_torch:
            p = xp.nn.functional.pad(x[None], (1, 1, 1, 1), "replicate")[0]
        else:
            p = xp.pad(x, 1, "edge")
        dx, dy = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
        gx, gy = (
            dx[:-2] + 2 * dx[1:-1] + dx[2:],
            dy[:, :-2] + 2 * dy[:, 1:-1] + dy[:, 2:],
        )
        return xp.sqrt(gx * gx + gy * gy)

    ex, ey = [0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]

    def lattice(f: Array, cx: Array, cy: Array, w: Array) -> Array:
        rho = f.sum(0)
        ux, uy = (f * cx).sum(0) / rho, (f * cy).sum(0) / rho
        cu = 3 * (cx * ux + cy * uy)
        even = w * rho * (1 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy))
        after = f + 0.6 * (even - f)
        return xp.stack([xp.roll(after[i], (ey[i], ex[i]), (0, 1)) for i in range(9)])

    def lattice_inputs() -> list[Array]:
        weights = [weight / 36 for weight in [16, 4, 4, 4, 4, 1, 1, 1, 1]]
        columns = inputs.base.array([ex, ey, weights], "float32").reshape(3, 9, 1, 1)
        return [noise(1, 9, 4096 // k, 4096) + 0.5, *(it.copy() for it in columns)]

    def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
        centred = x - x.mean(1, keepdims=True)
        spread = xp.sqrt((centred * centred).mean(1, keepdims=True) + 1e-5)
        y = centred / spread * gain + bias
        return 0.5 * y * (1 + xp.tanh(0.7978846 * (y + 0.044715 * y * y * y)))

    def cross_entropy(x: Array, labels: Array) -> Array:
        top = xp.amax(x, 1, keepdims=True)
        right = x.gather(1, labels) if is_torch else xp.take_along_axis(x, labels, 1)
        return xp.log(xp.exp(x - top).sum(1, keepdims=True)) + top - right

    def channels_last(x: Array) -> Array:
        moved = xp.moveaxis(x, 1, 3)
        return moved.contiguous() if is_torch else moved.copy()

    def covariance(x: Array) -> Array:
        centred = x - x.mean(0)
        return centred.T @ centred

    def mlp(x: Array, first: Array, second: Array, bias: Array) -> Array:
        return softmax((x @ first + bias).clip(0, None) @ second * 0.01, 1)

    def argsort(x: Array) -> Array:
        if peer.name in ["torch", "jax"]:
            return x.argsort(stable=True)
        return xp.argsort(x, kind="stable")

    def jacobi(_: int, u: Array) -> Array:
        if peer.name == "jax":
            return u.at[1:-1, 1:-1].set(0.25 * neighbours(u))
        u[1:-1, 1:-1] = 0.25 * neighbours(u)
        return u

    scatter_add = (
        lambda at, values: inputs.scatter_add(2**20, at, values),
        lambda: [inputs.indices(2, [2**26 // k], 2**20), noise(1, 2**26 // k)],
    )
    return {
        "heat_3d": (heat_3d, lambda: [noise(1, 512 // k, 512, 512)]),
        "flux_limiter": (flux_limiter, lambda: [noise(1, 1024 // k + 4, 516, 160)]),
        "life": (life, lambda: [(noise(1, 16384 // k, 8192) > 0.6).astype("uint8")]),
        "sobel": (sobel, lambda: [noise(1, 8192 // k, 8192)]),
        "lattice": (lattice, lattice_inputs),
        "layer_norm": (
            layer_norm,
            lambda: [noise(1, 131072 // k, 768), noise(2, 768), noise(3, 768)],
        ),
        "cross_entropy": (
            cross_entropy,
            lambda: [
                noise(1, 4096 // k, 32000),
                inputs.indices(2, [4096 // k, 1], 32000),
            ],
        ),
        "max_pool": (
            lambda x: xp.amax(x.reshape(128 // k, 64, 64, 2, 64, 2), (3, 5)),
            lambda: [noise(1, 128 // k, 64, 128, 128)],
        ),
        "grey": (
            lambda x, w: peer.cast((peer.cast(x, "float32") * w).sum(2), "uint8"),
            lambda: [
                inputs.integers(1, [8192 // k, 8192, 3], 256, "uint8"),
                inputs.base.array([0.25, 0.625, 0.125], "float32"),
            ],
        ),
        "channels_last": (channels_last, lambda: [noise(1, 256 // k, 3, 448, 448)]),
        "embedding": (
            lambda table, words: table[words],
            lambda: [noise(1, 2**18, 128), inputs.indices(2, [2**20 // k], 2**18)],
        ),
        "distances": (
            lambda p, q: xp.sqrt(((p[:, None] - q) ** 2).sum(2)),
            lambda: [noise(1, 8192 // k, 32), noise(2, 4096, 32)],
        ),
        "normal_equations": (
            lambda m, x: (m @ x) @ m,
            lambda: [noise(1, 16384 // k, 8192), noise(2, 8192)],
        ),
        "covariance": (covariance, lambda: [noise(1, 2**20 // k, 64)]),
        "small_matmuls": (
            lambda p, q: p @ q,
            lambda: [noise(seed, 131072 // k, 16, 16) for seed in [1, 2]],
        ),
        "mlp": (
            mlp,
            lambda: [
                noise(1, 16384 // k // min(k, 4), 256),
                noise(2, 256, 1024) - 0.5,
                noise(3, 1024, 16),
                noise(1, 1024),
            ],
        ),
        "attention": (
            lambda q, key, v: softmax(q @ xp.swapaxes(key, 1, 2) * 0.125, 2) @ v,
            lambda: [noise(seed, 64 // k, 1024, 64) for seed in [1, 2, 3]],
        ),
        "blur_5x5": (
            lambda x, taps: inputs.convolve(x, taps, "same"),
            lambda: [noise(1, 8192 // k, 8192), noise(2, 5, 5)],
        ),
        "spectrogram": (
            lambda x, window: abs(xp.fft.rfft(x * window)),
            lambda: [noise(1, 65536 // k, 1024), noise(2, 1024)],
        ),
        "histogram": (
            lambda x: inputs.histogram(x, 256, 0, 1),
            lambda: [noise(1, 2**26 // k)],
        ),
        "scatter_add": scatter_add,
        "add_at": scatter_add,
        "top_k": (lambda x: inputs.top_k(x, 10), lambda: [noise(1, 2048 // k, 32000)]),
        "median": (xp.median, lambda: [noise(1, 2**26 // k + 1)]),
        "argsort": (argsort, lambda: [noise(1, 2**25 // k)]),
        "extract": (lambda x: x[x > 0.5], lambda: [noise(1, 2**27 // k)]),
        "integral_image": (
            lambda x: x.cumsum(0).cumsum(1),
            lambda: [noise(1, 8192 // k, 8192)],
        ),
        "shortest_paths": (
            inputs.repeated(
                n, lambda i, p: xp.minimum(p, p[:, i][:, None] + p[i][None])
            ),
            lambda: [noise(1, n, n)],
        ),
        "jacobi_steps": (inputs.repeated(100, jacobi), lambda: [noise(1, n, 1024)]),
    }
