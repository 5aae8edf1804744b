"""The twins of the group `held_out`."""

from everyday import Inputs, neighbours
from libraries import Array, Workloads


def workloads(inputs: Inputs) -> Workloads:
    is_torch, k, n = inputs.is_torch, inputs.shrink, inputs.small_side
    xp, noise, doubles = inputs.peer.xp, inputs.noise, inputs.doubles

    def wave(u: Array, before: Array) -> Array:
        far = u[4:, 2:-2] + u[:-4, 2:-2] + u[2:-2, 4:] + u[2:-2, :-4]
        near, middle = neighbours(u[1:-1, 1:-1]), u[2:-2, 2:-2]
        return 1.5 * middle - before[2:-2, 2:-2] + 0.125 * near - 0.0078125 * far

    def laplacian(u: Array) -> Array:
        return neighbours(u) - 4 * u[1:-1, 1:-1]

    def spin_energy(spins: Array) -> Array:
        pairs = [
            xp.roll(spins, 1, axis) + xp.roll(spins, -1, axis) for axis in range(3)
        ]
        return spins * (pairs[0] + pairs[1] + pairs[2])

    def box_mean(x: Array) -> Array:
        if is_torch:
            p = xp.nn.functional.pad(x, (1, 1, 1, 1), "reflect")
        else:
            p = xp.pad(x, [(0, 0), (1, 1), (1, 1)], "reflect")
        rows = p[:, :-2] + p[:, 1:-1] + p[:, 2:]
        return (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9

    def rotary(x: Array, cos: Array, sin: Array) -> Array:
        a, b = x[..., :64], x[..., 64:]
        return xp.concatenate([a * cos - b * sin, a * sin + b * cos], 2)

    def log_softmax(x: Array) -> Array:
        if is_torch:
            return x.log_softmax(1)
        shifted = x - xp.amax(x, 1, keepdims=True)
        return shifted - xp.log(xp.exp(shifted).sum(1, keepdims=True))

    def logistic_map(rates: Array) -> Array:
        return inputs.repeated(200, lambda _, x: rates * x * (1 - x))(rates * 0.125)

    def power_iteration(m: Array) -> Array:
        def step(_: int, v: Array) -> Array:
            following = m @ v
            return following / xp.sqrt((following * following).sum())

        return inputs.repeated(100, step)(m[0])

    return {
        "wave": (wave, lambda: [doubles(seed, 6400 // k + 3, 6007) for seed in [1, 2]]),
        "biharmonic": (
            lambda u: laplacian(laplacian(u)),
            lambda: [noise(1, 32000 // k, 3000)],
        ),
        "spin_energy": (
            spin_energy,
            lambda: [inputs.integers(1, [1280 // k, 200, 300], 3, "int16")],
        ),
        "box_mean": (box_mean, lambda: [doubles(1, 128 // k, 500, 700)]),
        "rotary": (
            rotary,
            lambda: [
                noise(1, 320 // k, 2048, 128),
                noise(2, 2048, 64),
                noise(3, 2048, 64),
            ],
        ),
        "dense_block": (
            lambda *parts: xp.concatenate([(x - 0.5).clip(0, None) for x in parts], 1),
            lambda: [noise(seed, 192 // k, 8 * seed, 56, 56) for seed in range(1, 7)],
        ),
        "rms_norm": (
            lambda x, gain: x / xp.sqrt((x * x).mean(1, keepdims=True) + 1e-6) * gain,
            lambda: [doubles(1, 9600 // k, 5120), doubles(2, 5120)],
        ),
        "log_softmax": (log_softmax, lambda: [noise(1, 320000 // k, 300)]),
        "average_pool": (
            lambda x: x.reshape(256 // k, 50, 3, 50, 3, 24).mean((2, 4)),
            lambda: [noise(1, 256 // k, 150, 150, 24)],
        ),
        "unit_vectors": (
            lambda v: v / xp.sqrt((v * v).sum(1, keepdims=True)),
            lambda: [doubles(1, 2**24 // k, 3)],
        ),
        "manhattan": (
            lambda p, q: abs(p[:, None] - q).sum(2),
            lambda: [doubles(1, 6400 // k, 50), doubles(2, 1500, 50)],
        ),
        "min_plus": (
            lambda a, b: xp.amin(a[:, :, None] + b, 1),
            lambda: [noise(1, 3200 // k, 500), noise(2, 500, 700)],
        ),
        "gram": (lambda x: x.T @ x, lambda: [noise(1, 12800000 // k, 6)]),
        "vector_matrix": (
            lambda v, m: v @ m,
            lambda: [doubles(1, 192000 // k), doubles(2, 192000 // k, 333)],
        ),
        "fir": (
            lambda x, taps: inputs.convolve(x, taps, "valid"),
            lambda: [noise(1, 48000000 // k), noise(2, 31)],
        ),
        "sharpen": (
            lambda x, taps: (2 * x - inputs.convolve(x, taps, "same")).clip(-1, None),
            lambda: [doubles(1, 9600 // k, 3001), doubles(2, 3, 3)],
        ),
        "band_pass": (
            lambda x, gains: xp.fft.irfft(xp.fft.rfft(x) * gains, 4000),
            lambda: [noise(1, 9600 // k, 4000), noise(2, 2001)],
        ),
        "power_spectrum": (
            lambda x: abs(xp.fft.rfft2(x)),
            lambda: [doubles(1, 320 // k, 256, 256)],
        ),
        "fine_histogram": (
            lambda x: inputs.histogram(x, 1000, -3, 3),
            lambda: [doubles(1, 48000000 // k) * 8 - 4],
        ),
        "byte_counts": (
            lambda x: (
                xp.bincount(x, length=200)
                if inputs.peer.name == "jax"
                else xp.bincount(x, minlength=200)
            ),
            lambda: [inputs.integers(1, [128000000 // k], 200, "uint8")],
        ),
        "scatter_rows": (
            lambda at, rows: inputs.scatter_add(30000, at, rows),
            lambda: [
                inputs.indices(2, [640000 // k], 30000),
                noise(1, 640000 // k, 48),
            ],
        ),
        "scatter_few": (
            lambda at, values: inputs.scatter_add(1000, at, values),
            lambda: [
                inputs.indices(2, [32000000 // k], 1000),
                doubles(1, 32000000 // k),
            ],
        ),
        "top_100": (
            lambda x: inputs.top_k(x, 100),
            lambda: [doubles(1, 48000000 // k)],
        ),
        "row_medians": (
            lambda x: x.median(1)[0] if is_torch else xp.median(x, 1),
            lambda: [noise(1, 6400 // k, 5001)],
        ),
        "nonzero": (
            lambda x: xp.where(x == 3)[0],
            lambda: [inputs.integers(1, [128000000 // k], 10, "uint8")],
        ),
        "extract_sparse": (
            lambda x, y: x[y < 0.02],
            lambda: [doubles(1, 6400 // k, 9000), noise(2, 6400 // k, 9000)],
        ),
        "logistic_map": (logistic_map, lambda: [doubles(1, 100 * n) + 2]),
        "power_iteration": (power_iteration, lambda: [noise(1, n + 44, n + 44)]),
    }
