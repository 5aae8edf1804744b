"""The peer libraries, behind one interface."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

PEERS = ["numpy", "jax", "cupy", "torch", "torch-compile"]

Array = Any
Function = Callable[..., Any]
# Each workload's function, and what makes its arguments.
Workloads = dict[str, tuple[Function, Callable[[], list[Array]]]]


@dataclass(frozen=True)
class Peer:
    """A library, with the few things that each spells its own way."""

    name: str
    xp: Any
    version: str
    # Takes a shape and the name of a float type.
    random: Callable[[tuple[int, ...], str], Array]
    erf: Function
    sync: Callable[[Any], object]
    jit: Callable[[Function], Function] = lambda function: function
    cast: Function = lambda x, dtype: x.astype(dtype)
    # From an array of NumPy's or CuPy's.
    adopt: Function = lambda x: x
    # Its version of `scipy.signal`.
    signal: Any = None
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

    torch.backends.cudnn.allow_tf32 = False
    where = "cuda" if size == "gpu" else "cpu"
    return Peer(
        name="torch",
        xp=torch,
        version=torch.__version__,
        random=lambda shape, dtype: torch.rand(
            shape, dtype=getattr(torch, dtype), device=where
        ),
        erf=torch.erf,
        sync=lambda _: size == "gpu" and torch.cuda.synchronize(),
        jit=compile_afresh if compiled else lambda function: function,
        cast=lambda x, dtype: x.to(getattr(torch, dtype)),
        adopt=torch.from_dlpack,
        reverse=lambda x: x.flip(-1),
        sort=lambda x: torch.sort(x)[0],
    )


def open_jax(size: str) -> Peer:
    import jax
    import jax.scipy.signal

    jax.config.update("jax_platforms", "cuda" if size == "gpu" else "cpu")
    # Otherwise a GPU multiplies matrices in TF32.
    jax.config.update("jax_default_matmul_precision", "highest")
    keys = map(jax.random.key, itertools.count())
    return Peer(
        name="jax",
        xp=jax.numpy,
        version=jax.__version__,
        random=lambda shape, dtype: jax.random.uniform(next(keys), shape, dtype),
        erf=jax.scipy.special.erf,
        sync=jax.block_until_ready,
        jit=jax.jit,
        adopt=lambda x: jax.numpy.array(jax.numpy.from_dlpack(x)),
        signal=jax.scipy.signal,
        use_dtype=lambda dtype: jax.config.update("jax_enable_x64", dtype == "float64"),
        random_state=lambda: [next(keys)],
        random_pair=lambda shape, dtype, key: [
            jax.random.uniform(part, shape, dtype) for part in jax.random.split(key)
        ],
    )


def open_eager(xp: Any, scipy: Any, sync: Callable[[Any], object]) -> Peer:
    generator = xp.random.default_rng(0)
    return Peer(
        name=xp.__name__,
        xp=xp,
        version=xp.__version__,
        random=lambda shape, dtype: generator.random(shape, dtype=dtype),
        erf=scipy.special.erf,
        signal=scipy.signal,
        sync=sync,
    )


def open_peer(name: str, size: str) -> Peer:
    if name.startswith("torch"):
        return open_torch(size, compiled=name == "torch-compile")
    if name == "jax":
        return open_jax(size)
    if name == "cupy":
        import cupy
        import cupyx.scipy.signal
        import cupyx.scipy.special

        return open_eager(cupy, cupyx.scipy, lambda _: cupy.cuda.Device().synchronize())
    import numpy
    import scipy.signal
    import scipy.special

    return open_eager(numpy, scipy, lambda _: None)
