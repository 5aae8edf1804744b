"""Times gridloom-linalg beside its peers, and prints a table for each group of workloads.

On a GPU the peers are PyTorch, and cuSPARSE through CuPy and PyTorch. On the CPU they are SciPy,
NumPy and PyTorch. A peer counts only where its result agrees with gridloom's.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from compare import Table, agrees, print_table, speedups, with_mean
from harness import hashes, measure_crate, noise
from libraries import Array, Function, Peer, open_peer
from peers import measure

FUNCTIONS = ["solve", "inv", "cholesky", "qr", "eigh", "svd"]
# The order of one large matrix, the elements of a batch, and the rows of a sparse matrix.
SIZES = {
    "gpu": (4096, 1 << 24, 1 << 24),
    "cpu": (2048, 1 << 21, 1 << 22),
    "tiny": (64, 1 << 12, 1 << 10),
}
# The output of each function that has several, whose mean magnitude is the checksum.
CHECKED = {"qr": 1, "eigh": 0, "svd": 1}
# PyTorch's QR on a GPU takes each matrix in turn, and its eigh fails on a long batch.
FEWER_ON_A_GPU = {"qr": 1 << 11, "eigh": 1 << 14}


def groups(size: str) -> dict[str, list[str]]:
    order, elements, rows = SIZES[size]

    def count(function: str, n: int) -> int:
        most = FEWER_ON_A_GPU.get(function) if size == "gpu" else None
        return min(elements // max(n * n, 16), most or elements)

    return {
        "large": [f"{function}/1/{order}" for function in FUNCTIONS],
        "batches": [
            f"{f}/{count(f, n)}/{n}" for f in FUNCTIONS for n in (3, 8, 16, 32)
        ],
        "sparse": [f"laplacian/{int(rows**0.5)}", f"power_law/{rows // 4}"],
    }


def operands(name: str) -> list[Array]:
    """The same as in the crate's benches/linalg.rs."""
    kind, *sizes = name.split("/")
    n = int(sizes[-1])
    if kind == "laplacian":
        line = scipy.sparse.diags([-1, 2, -1], [-1, 0, 1], (n, n), dtype="f")
        return [scipy.sparse.kronsum(line, line, "csr"), noise(n * n)]
    if kind == "power_law":
        first, second = hashes(32 * n).reshape(2, -1).astype(np.uint64)
        rank = ((((first**2) >> 32) ** 2 >> 32) * n) >> 32
        places = ((rank * 7919 % n).astype("i"), (second % n).astype("i"))
        return [scipy.sparse.csr_matrix((noise(16 * n), places), (n, n)), noise(n)]
    a, heavy = noise(int(sizes[0]), n, n), np.eye(n, dtype="f") * n**0.5
    if kind in ["cholesky", "eigh"]:
        return [a + a.mT + (heavy * 2 if kind == "cholesky" else 0)]
    if kind == "solve":
        return [a + heavy[::-1], noise(len(a), n, 1)]
    return [a + heavy[::-1] if kind == "inv" else a]


def dense_call(library: str, peer: Peer, function: str, count: int) -> Function | None:
    if library == "scipy" and count == 1:
        options: dict[str, Any] = {
            "solve": {"assume_a": "gen"},
            "cholesky": {"lower": True},
            "qr": {"mode": "economic"},
            "eigh": {"driver": "evd"},
        }
        named = getattr(scipy.linalg, function)
        return lambda *all: named(
            *(a[0] for a in all), check_finite=False, **options.get(function, {})
        )
    return getattr(peer.xp.linalg, function) if library in ["numpy", "torch"] else None


def prepare(
    library: str, peer: Peer, name: str, made: list[Array], where: str
) -> tuple[Function | None, list[Array]]:
    """A peer's function for a workload, if it has one, and the arguments in its own arrays."""
    kind, *sizes = name.split("/")
    move: Callable[[Array], Array] = peer.xp.asarray
    if library == "torch":
        move = lambda x: peer.xp.from_numpy(x).to(where)
    if kind in FUNCTIONS:
        function = dense_call(library, peer, kind, int(sizes[0]))
        return function, [move(x) for x in made if function]
    a, x = made
    parts = (move(a.indptr), move(a.indices), move(a.data))
    if library == "torch":
        a = peer.xp.sparse_csr_tensor(*parts, a.shape)
    elif library == "cupy":
        import cupyx.scipy.sparse

        a = cupyx.scipy.sparse.csr_matrix(parts[::-1], a.shape)
    return (None if library == "numpy" else lambda a, x: a @ x), [a, move(x)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument(
        "program", help="what `cargo bench -p gridloom-linalg --no-run` built"
    )
    parser.add_argument("--devices", nargs="+", required=True, help="such as cuda:0")
    parser.add_argument(
        "--peers", nargs="+", required=True, choices=["scipy", "numpy", "torch", "cupy"]
    )
    parser.add_argument(
        "--groups", nargs="+", default=list(groups("tiny")), choices=groups("tiny")
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    peers = {name: open_peer(name, options.size) for name in options.peers}
    where = "cuda" if options.size == "gpu" else "cpu"

    for group in options.groups:
        names = groups(options.size)[group]
        ours, checksums = measure_crate(options.program, options.devices, names)
        theirs: Table = {library: {} for library in peers}
        for name in names:
            made = operands(name)
            for library, peer in peers.items():
                function, arguments = prepare(library, peer, name, made, where)
                if function is None:
                    continue
                result, place = function(*arguments), CHECKED.get(name.split("/")[0])
                checked = result if place is None else result[place]
                if agrees(name, {"checksum": float(abs(checked).mean())}, checksums):
                    theirs[library][name] = measure(peer, function, arguments, 50)[
                        "microseconds"
                    ]
            if not any(name in times for times in theirs.values()):
                sys.exit(f"error: no peer agrees with gridloom on {name}")
        theirs = {library: times for library, times in theirs.items() if times}
        ratios = {
            f"best peer / {device}": with_mean(speedups(ours[device], theirs))
            for device in ours
        }
        print_table(f"{group}, µs", theirs | ours | ratios)


if __name__ == "__main__":
    main()
