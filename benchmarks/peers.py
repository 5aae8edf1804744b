"""Times the array workloads of `gridloom bench` on one peer library, and prints a line of JSON.

A time is the wall time of a call in a synchronised batch: the median of five batches.
"""

import argparse
import json
import statistics
import sys
import time
from typing import Any

import everyday
import fusion
import held_out
from libraries import PEERS, Array, Function, Peer, open_peer
from shapes import GRIDLOOM, SIZES, Shapes, shapes_by_variant

# Slow workloads are timed in smaller batches, which take about this long.
LONGEST_BATCH_SECONDS = 0.1


def measure(
    peer: Peer, function: Function, arguments: list[Array], batch: int
) -> dict[str, float]:
    def seconds_a_call(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = function(*arguments)
        peer.sync(result)
        return (time.perf_counter() - start) / calls

    first = seconds_a_call(1)
    batch = max(1, min(batch, int(LONGEST_BATCH_SECONDS / seconds_a_call(2))))
    median = statistics.median(seconds_a_call(batch) for _ in range(5))
    return {"microseconds": median * 1e6, "first_call_milliseconds": first * 1e3}


def measure_fusion(peer: Peer, shapes: Shapes, name: str) -> dict[str, float]:
    function, arguments = fusion.workloads(peer, shapes)[name]
    peer.use_dtype(shapes.dtype)
    function = peer.jit(fusion.through_view(peer, shapes.view, function))
    batch = 1000 if name == "small_step" else shapes.batch
    return measure(peer, function, arguments(), batch)


def measure_program(
    inputs: everyday.Inputs, function: Function, made: list[Array], batch: int
) -> dict[str, float]:
    peer = inputs.peer
    has_doubles = any(array.dtype == "float64" for array in made)
    peer.use_dtype("float64" if has_doubles else "float32")
    function, arguments = peer.jit(function), inputs.handed_over(made)
    row = measure(peer, function, arguments, batch)
    return row | {"checksum": inputs.checksum(function(*arguments))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("names", nargs="+", metavar="NAME[/VARIANT]")
    parser.add_argument("--gridloom", default=GRIDLOOM, help="gives the shapes")
    options = parser.parse_args()

    variants = shapes_by_variant(options.gridloom, options.size)
    peer, plain = open_peer(options.peer, options.size), variants[""]
    inputs = everyday.Inputs(peer, options.size, plain.shrink)
    programs = everyday.workloads(inputs) | held_out.workloads(inputs)
    rows: dict[str, Any] = {}
    for name in options.names:
        workload, _, variant = name.partition("/")
        if name in programs:
            function, make = programs[name]
            try:
                rows[name] = measure_program(inputs, function, make(), plain.batch)
            except (MemoryError, RuntimeError) as error:
                print(f"{options.peer} cannot run {name}: {error}", file=sys.stderr)
        elif variant in variants and workload in fusion.workloads(peer, plain):
            rows[name] = measure_fusion(peer, variants[variant], workload)
        else:
            parser.error(f"no workload is named {name}")
    print(json.dumps({"version": peer.version, "workloads": rows}))


if __name__ == "__main__":
    main()
