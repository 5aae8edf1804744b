"""The shapes of the array workloads and their awkward variants, from `gridloom bench`."""

import json
import subprocess
from dataclasses import dataclass

GRIDLOOM = "target/release/gridloom"
SIZES = ["tiny", "cpu", "gpu"]
# The variants that are not `float32`.
DTYPES = {"f64": "float64", "u8": "uint8"}


@dataclass(frozen=True)
class Shapes:
    vector: int
    options: int
    table: list[int]
    axis: int
    field: list[int]
    points: int
    centres: int
    wide: int
    small: int
    view: str
    sorted: int
    matrix: int
    batch: int
    shrink: int
    dtype: str


def shapes_by_variant(gridloom: str, size: str) -> dict[str, Shapes]:
    """The plain workloads are under the empty name."""
    command = [gridloom, "bench", "--size", size, "--print-shapes"]
    printed = json.loads(subprocess.check_output(command))
    return {
        name: Shapes(**shapes, **printed["common"], dtype=DTYPES.get(name, "float32"))
        for name, shapes in printed["variants"].items()
    }
