"""Judges gridloom's results against NumPy's.

Each request is a line of JSON, followed by the bytes of the arrays that it describes. The answer
is a line of JSON: null if the two agree, or else what is wrong.
"""

import json
import math
import sys
import traceback
import warnings
from typing import Any

import numpy as np
import scipy

Json = dict[str, Any]
BFLOAT16 = "bfloat16"
REFERENCES: Json = {}


def wide(array: np.ndarray) -> np.ndarray:
    """The same floats in double precision, for a reference better than what it judges."""
    return array.astype(
        {"f": np.float64, "c": np.complex128}.get(array.dtype.kind, array.dtype)
    )


def to_bfloat16(array: np.ndarray) -> np.ndarray:
    """Rounds to the nearest bfloat16. NumPy has no such type, so float32 holds them."""
    exponent = np.maximum(np.frexp(wide(array))[1], -125)
    return np.ldexp(np.rint(np.ldexp(wide(array), 8 - exponent)), exponent - 8).astype(
        np.float32
    )


def receive(description: Json) -> np.ndarray:
    name, shape = description["dtype"], description["shape"]
    dtype = np.dtype(np.float32 if name == BFLOAT16 else name)
    data = sys.stdin.buffer.read(math.prod(shape) * dtype.itemsize)
    return np.frombuffer(data, dtype).reshape(shape)


def largest_finite(arrays: list[np.ndarray]) -> float:
    sizes = [np.abs(wide(array)) for array in arrays if array.dtype.kind in "fc"]
    return max(
        float(np.max(size, initial=0, where=np.isfinite(size))) for size in sizes
    )


def agreement(
    ours: np.ndarray, theirs: np.ndarray, inputs: list[np.ndarray], request: Json
) -> np.ndarray:
    """Whether each element is near enough."""
    if ours.dtype.kind not in "fc":
        return np.asarray(ours == theirs)
    info = np.finfo(ours.dtype)
    coarser = 2**16 if request["result"]["dtype"] == BFLOAT16 else 1
    rounded = to_bfloat16(theirs) if coarser > 1 else theirs.astype(ours.dtype)
    size = np.abs(wide(rounded))
    if request["of_largest"]:
        size = np.maximum(size, largest_finite([rounded, *inputs]))
    allowed = (
        request["epsilons"]
        * float(info.eps)
        * coarser
        * np.maximum(size, float(info.tiny))
    )
    near = np.isfinite(rounded) & (np.abs(wide(ours) - wide(rounded)) <= allowed)
    return np.asarray(near | (ours == rounded) | (np.isnan(ours) & np.isnan(rounded)))


def judge(
    request: Json, arrays: dict[str, np.ndarray], ours: np.ndarray | None
) -> str | None:
    scope: Json = {"np": np, "scipy": scipy, "wide": wide, "ours": ours}
    scope |= REFERENCES | arrays
    scope.update({name: eval(text) for name, text in request["variables"].items()})
    if "script" in request:
        exec(request["script"], scope)  # noqa: S102 (the tests are the only source)
        return None
    try:
        theirs = np.asarray(eval(request["expression"], scope))
    except (ValueError, IndexError) as refusal:
        return None if ours is None else f"NumPy refuses: {refusal}"
    if ours is None:
        return f"NumPy gives shape {theirs.shape}, but gridloom refuses: {request['error']}"
    if ours.shape != theirs.shape:
        return f"NumPy gives shape {theirs.shape}, but gridloom {ours.shape}"
    wrong = np.argwhere(~agreement(ours, theirs, list(arrays.values()), request))
    if len(wrong) == 0:
        return None
    at = tuple(wrong[0].tolist())
    lines = [
        f"{len(wrong)} of {ours.size} differ; at {at}, NumPy has {theirs[at]}, not {ours[at]}"
    ]
    for name, array in arrays.items():
        lines.append(f"{name} = {array[at] if array.shape == ours.shape else array!r}")
    return "\n".join(lines)


def main() -> None:
    warnings.simplefilter("ignore")
    np.set_printoptions(threshold=60)
    exec(sys.argv[1], REFERENCES)  # noqa: S102 (the tests are the only source)
    print("null", flush=True)
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        arrays = {array["name"]: receive(array) for array in request["arrays"]}
        ours = receive(request["result"]) if "result" in request else None
        try:
            verdict = judge(request, arrays, ours)
        except Exception:  # noqa: BLE001 (the test that asked reports it)
            verdict = traceback.format_exc()
        print(json.dumps(verdict), flush=True)


if __name__ == "__main__":
    main()
