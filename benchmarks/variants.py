"""The sizes of the array workloads and their awkward variants, as in `gridloom bench`."""

from dataclasses import dataclass, replace
from math import isqrt


@dataclass(frozen=True)
class Sizes:
    vector: int
    options: int
    table: tuple[int, ...]
    field: tuple[int, ...]
    points: int
    wide: int
    sort: int
    matrix: int
    batch: int
    centres: int = 64
    small: int = 4096
    axis: int = 1
    view: str = "whole"
    dtype: str = "float32"


SIZES = {
    "cpu": Sizes(2**25, 2**23, (8192, 2048), (4096,) * 2, 2**16, 2**15, 2**22, 1024, 2),
    "gpu": Sizes(
        2**28, 2**26, (32768, 4096), (16384,) * 2, 2**21, 2**18, 2**26, 8192, 20
    ),
}


def prime_below(limit: int) -> int:
    candidates = range(limit - 1, 1, -1)
    return next(n for n in candidates if all(n % d for d in range(2, isqrt(n) + 1)))


def sizes_for(size: str, variant: str) -> Sizes:
    """Raises `KeyError` for an unknown variant."""
    n = SIZES[size]

    def in_rows(columns: int, rows: int | None = None) -> Sizes:
        shape = (rows or n.table[0] * n.table[1] // columns, columns)
        return replace(n, table=shape, field=shape)

    return {
        "": n,
        "prime": replace(
            n,
            vector=prime_below(n.vector),
            options=prime_below(n.options),
            table=tuple(map(prime_below, n.table)),
            field=tuple(map(prime_below, n.field)),
            points=prime_below(n.points),
            centres=prime_below(n.centres),
            wide=prime_below(n.wide),
            small=prime_below(n.small),
        ),
        "offset": replace(n, view="offset"),
        "reversed": replace(n, view="reversed"),
        "other_axis": replace(n, axis=0),
        "3_columns": in_rows(3),
        "100_columns": in_rows(100),
        "50257_columns": in_rows(50257),
        "million_by_7": in_rows(7, rows=1_000_000),
        "f64": replace(n, dtype="float64"),
        "u8": replace(n, dtype="uint8"),
    }[variant]
