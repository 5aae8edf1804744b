"""Compares what scipy.rs has saved in the current folder with SciPy's results."""

import importlib.util
import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.linalg as la
import scipy.sparse as sp
import scipy.sparse.linalg as sl

# LAPACK's tests pass a result whose scaled error is under this.
THRESHOLD = 30
Array = Any


def load(folder: Path | str) -> dict[str, Array]:
    arrays = {}
    for path in Path(folder).iterdir():
        name, dtype, *shape = path.name.split(".")
        arrays[name] = np.fromfile(path, dtype).reshape(
            [int(extent) for extent in shape]
        )
    return arrays


def wide(x: Array) -> Array:
    return np.asarray(x, np.clongdouble)


def norm(x: Array) -> Any:
    return abs(wide(x)).sum(axis=0).max(initial=0) if np.ndim(x) else abs(wide(x))


class Check:
    """One matrix of a batch, with everything that was computed from it."""

    def __init__(self, label: str, arrays: dict[str, Array]) -> None:
        self.label, self.arrays = label, arrays
        self.unit = np.finfo(arrays["a"].dtype).eps / 2 * max(*arrays["a"].shape, 1)

    def __getattr__(self, name: str) -> Array:
        return self.arrays[name]

    def close(self, what: str, ours: Array, theirs: Array, scale: Any) -> None:
        assert np.shape(ours) == np.shape(theirs), f"{self.label}: the shape of {what}"
        error = abs(wide(ours) - theirs).max(initial=0)
        assert error <= THRESHOLD * self.unit * scale, (
            f"{self.label}: {what} is off by {error}"
        )

    def factors(
        self, what: str, a: Array, ours: list[Array], theirs: list[Array]
    ) -> None:
        """Factors are not unique, so it is their products that must agree."""
        assert [x.shape for x in ours] == [x.shape for x in theirs], (
            f"{self.label}: {what}"
        )
        self.close(what, wide(ours[0]) @ ours[1], wide(theirs[0]) @ theirs[1], norm(a))

    def orthonormal(self, what: str, q: Array) -> None:
        self.close(what, q.conj().T @ q, np.eye(q.shape[1]), 1)

    def solution(self, what: str, a: Array, ours: Array, theirs: Array) -> None:
        """Each residual must be small, and so must their difference be."""
        self.close(
            what, wide(a) @ (wide(ours) - theirs), 0 * theirs, norm(a) * norm(theirs)
        )


def checks(pattern: str) -> Iterator[Check]:
    paths = sorted(Path().glob(pattern))
    assert paths
    for path in paths:
        arrays = load(path)
        for k in range(min(len(arrays["a"]), 10)):
            label = f"matrix {k} of {path}, {arrays['a'].dtype}{arrays['a'].shape}"
            yield Check(label, {name: array[k] for name, array in arrays.items()})


def dense() -> None:
    for it in checks("general-*"):
        if it.a.size:
            permuted, upper = la.lu(it.a, permute_l=True)
            it.factors(
                "lu", it.a, [it.lower[np.argsort(it.rows)], it.upper], [permuted, upper]
            )
        it.factors("qr", it.a, [it.q, it.r], la.qr(it.a, mode="economic"))
        u, s, vh = la.svd(it.a, full_matrices=False)
        it.factors("svd", it.a, [it.u * it.s, it.vh], [u * s, vh])
        it.close("the singular values", it.s, s, s.max(initial=0))
        for name, q in [("q", it.q), ("u", it.u), ("v", it.vh.conj().T)]:
            it.orthonormal(name, q)

    for it in checks("deficient-*"):
        pinv, rank = la.pinv(it.a, return_rank=True) if it.a.size else (it.a.T, 0)
        assert it.rank == rank, it.label
        it.close("pinv", it.pinv, pinv, norm(pinv))
        x = la.lstsq(it.a, it.b, cond=2 * it.unit)[0]
        it.close("lstsq", it.lstsq, x, norm(pinv) * norm(it.b))

    for it in checks("square-*"):
        x = la.lu_solve(la.lu_factor(it.a), it.b)
        it.solution("solve", it.a, it.solve, x)
        it.solution("lu_solve", it.a, it.lu_solve, x)
        inverse = np.linalg.inv(it.a)
        it.solution("inv", it.a, it.inv, inverse)
        condition = max(norm(it.a) * norm(inverse), 1)
        sign, logarithm = np.linalg.slogdet(it.a.astype(complex))
        it.close("the sign", it.sign, sign, condition)
        it.close("the logarithm", it.logarithm, logarithm, condition + abs(logarithm))
        if abs(logarithm) < 0.9 * np.log(np.finfo(it.a.dtype).max):
            det = sign * np.exp(logarithm)
            it.close("det", it.det, det, abs(det) * (condition + abs(logarithm)))

        ours, theirs = it.cholesky, la.cholesky(it.definite, lower=True)
        it.factors(
            "cholesky", it.definite, [ours, ours.conj().T], [theirs, theirs.conj().T]
        )
        it.solution(
            "cholesky_solve",
            it.definite,
            it.cholesky_solve,
            la.cho_solve((theirs, True), it.b),
        )
        it.solution(
            "solve_triangular",
            ours,
            it.solve_triangular,
            la.solve_triangular(ours, it.b, lower=True),
        )

        w, v = la.eigh(it.h, driver="evd")
        it.close("the eigenvalues", it.w, w, norm(it.h))
        it.factors("eigh", it.h, [it.v * it.w, it.v.conj().T], [v * w, v.conj().T])
        it.orthonormal("the eigenvectors", it.v)


def norms() -> None:
    np.seterr(divide="ignore")
    for path in Path().iterdir():
        it = load(path)
        a, rtol = wide(it["a"]), 50 * np.finfo(it["a"].dtype).eps
        for ours, order in zip(
            it["matrix"], ["fro", "nuc", 1, 2, np.inf, -1, -2, -np.inf], strict=True
        ):
            by_svd = order in ["nuc", 2, -2]
            theirs = la.norm(
                it["a"].astype(complex) if by_svd else a, order, axis=(1, 2)
            )
            scale = abs(a).sum(axis=(1, 2)) if by_svd else theirs
            assert (abs(ours - theirs) <= rtol * scale).all(), f"{path}: {order}"
        np.testing.assert_allclose(
            it["entrywise"], la.norm(a, 3, axis=1).sum(axis=1), rtol
        )
        for name, axis in [("whole", None), ("along", 1), ("over", (2, 1))]:
            for ours, order in zip(
                it[name], [0, 1, 2, 3.5, 0.5, -1, np.inf, -np.inf], strict=True
            ):
                theirs = np.linalg.vector_norm(a, axis=axis, ord=order)
                np.testing.assert_allclose(
                    ours, theirs, rtol, err_msg=f"{path}: {name} {order}"
                )


def sparse() -> None:
    it = load("rest")
    a = sp.csr_array((it["values"], (it["rows"], it["columns"])), (300, 300))
    for name, theirs in [
        ("a", a),
        ("transposed", a.T),
        ("sum", a + a.T),
        ("product", a @ a.T),
    ]:
        parts = load(name)
        ours = sp.csr_array((parts["data"], parts["indices"], parts["indptr"]), a.shape)
        assert ours.has_canonical_format and (ours != theirs).nnz == 0, name
    assert load("a")["data"].size == a.nnz
    np.testing.assert_array_equal(it["diagonal"], a.diagonal())
    eps = np.finfo(a.dtype).eps
    assert (
        abs(it["image"] - a @ it["x"]) <= THRESHOLD * eps * (abs(a) @ abs(it["x"]))
    ).all()

    methods = [
        (sl.cg, "calm", {}),
        (sl.bicgstab, "windy", {}),
        (sl.gmres, "windy", {"restart": 30, "callback_type": "pr_norm"}),
    ]
    for (method, matrix, options), ours, steps in zip(
        methods, it["solutions"], it["steps"], strict=True
    ):
        calls: list[object] = []
        theirs, info = method(it[matrix], it["b"], callback=calls.append, **options)
        assert info == 0 and abs(int(steps) - len(calls)) <= 3, (
            method,
            steps,
            len(calls),
        )
        assert la.norm(it[matrix] @ (ours - theirs)) <= 2.1e-5 * la.norm(it["b"])
    largest = sl.eigsh(it["calm"], 1, which="LA")[0]
    np.testing.assert_allclose(it["largest"], largest, 100 * eps)


def files() -> None:
    for path in list(Path().glob("*.mtx")):
        a = scipy.io.mmread(path)
        whole = a.toarray() if sp.issparse(a) else a
        np.testing.assert_array_equal(whole, load(path.stem.split("-")[0])["a"])
        scipy.io.mmwrite(f"{path.stem}-again.mtx", a, symmetry=scipy.io.mminfo(path)[5])


def longley_rows() -> list[list[Fraction]]:
    """Employment, a constant and six predictors, from statsmodels' copy of NIST's data set."""
    package = importlib.util.find_spec("statsmodels")
    assert package and package.origin, "statsmodels is not installed"
    lines = (
        (Path(package.origin).parent / "datasets/longley/longley.csv")
        .read_text()
        .split()
    )
    rows = [[Fraction(word) for word in line.split(",")] for line in lines[1:]]
    return [[row[1], Fraction(1), *row[2:]] for row in rows]


def longley() -> None:
    scipy.io.mmwrite("longley.mtx", np.array(longley_rows(), float))


def longley_digits() -> None:
    """NIST's certified values are the exact solution, which rational arithmetic gives."""
    data = np.array(longley_rows())
    system = data[:, 1:].T @ np.roll(data, -1, axis=1)
    for k in range(len(system)):
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    exact, data = system[:, -1].astype(float), data.astype(float)
    assert f"{exact[0]:.14e}" == "-3.48225863459582e+06"
    both = [load("solution")["x"], la.lstsq(data[:, 1:], data[:, 0])[0]]
    ours, theirs = (-np.log10(abs(x / exact - 1).max()) for x in both)
    print(f"Longley: {ours:.1f} digits, and SciPy has {theirs:.1f}")
    assert ours >= theirs


globals()[sys.argv[1]]()
