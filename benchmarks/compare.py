"""Runs `gridloom bench` and the Python peers one after another, and prints tables of both."""

import argparse
import json
import math
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from libraries import PEERS
from shapes import GRIDLOOM, SIZES

# A number for each workload.
Column = dict[str, float]
# Columns by their headings.
Table = dict[str, Column]

WITH_PEERS = ["everyday", "held_out", "fusion", "algorithms", "awkward"]
ALONE = ["kernels", "gpu_cliffs", "graphs", "figures"]
WITH_PLAIN = ["real_kernels", "cliffs"]

# A shape that depends on the data cannot be compiled. torch.compile would also unroll loops and
# spend minutes on a wide sum, and it only calls PyTorch for the algorithms.
UNCOMPILABLE = ["extract", "extract_sparse", "nonzero"]
LOOPS = ["shortest_paths", "jacobi_steps", "logistic_map", "power_iteration"]
ALGORITHMS = [
    "histogram",
    "fine_histogram",
    "byte_counts",
    "median",
    "row_medians",
    "argsort",
    "top_k",
    "top_100",
    "spectrogram",
    "band_pass",
    "power_spectrum",
]
LEFT_OUT = {
    "jax": UNCOMPILABLE,
    "torch-compile": [*UNCOMPILABLE, *LOOPS, *ALGORITHMS, "wide_sum"],
}

# How closely two checksums agree if they stand for the same result.
TOLERANCE = 2e-3


def output_of(*command: str) -> Any:
    print(*command[:8], file=sys.stderr)
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode != 0:
        sys.exit(f"error: that command ended with status {finished.returncode}")
    return json.loads(finished.stdout)


def measure_gridloom(
    program: str, device: str, size: str, group: str, checksums: Column
) -> Column:
    """Notes the checksums of the workloads that have one, on which all devices must agree."""
    options = ["--json", "--device", device, "--size", size]
    report = output_of(program, "bench", *options, group)
    if group == "figures":
        return {f"{f['name']}, {f['unit']}": f["value"] for f in report["figures"]}
    for row in report["workloads"]:
        if row["checksum"] is not None:
            checksums.setdefault(row["name"], row["checksum"])
        if not agrees(row["name"], row, checksums):
            sys.exit(f"error: {device} gives another result for {row['name']}")
    return {row["name"]: row["microseconds"] for row in report["workloads"]}


def agrees(name: str, row: Column, checksums: Column) -> bool:
    return name not in checksums or math.isclose(
        row["checksum"], checksums[name], rel_tol=TOLERANCE
    )


def measure_peer(
    program: str, peer: str, size: str, names: list[str], checksums: Column
) -> tuple[str, Column]:
    """A peer counts only where its result agrees with gridloom's."""
    script = str(Path(__file__).with_name("peers.py"))
    names = [name for name in names if name.split("/")[0] not in LEFT_OUT.get(peer, [])]
    report = output_of(
        sys.executable, script, peer, size, *names, "--gridloom", program
    )
    return f"{peer} {report['version']}", {
        name: row["microseconds"]
        for name, row in report["workloads"].items()
        if agrees(name, row, checksums)
    }


def rows_of(table: Table) -> list[str]:
    return list({name: None for column in table.values() for name in column})


def speedups(ours: Column, peers: Table) -> Column:
    """The best peer's time over ours."""
    return {
        name: min(times[name] for times in peers.values() if name in times) / ours[name]
        for name in rows_of(peers)
        if name in ours
    }


def beside_plain(table: Table) -> Table:
    """Moves the rows `NAME/plain` into a column, and adds their times over each device's."""
    plain = {
        name.removesuffix("/plain"): time
        for column in table.values()
        for name, time in column.items()
        if name.endswith("/plain")
    }
    if not plain:
        return table
    kernels = {
        device: {name: time for name, time in column.items() if name in plain}
        for device, column in table.items()
    }
    ratios = {
        f"plain / {device}": with_mean(speedups(column, {"plain": plain}))
        for device, column in kernels.items()
        if column
    }
    return kernels | {"plain": plain} | ratios


def with_mean(ratios: Column) -> Column:
    return ratios | {"geometric mean": statistics.geometric_mean(ratios.values())}


def print_table(title: str, table: Table) -> None:
    def print_row(*cells: str) -> None:
        print("|", " | ".join(cells), "|")

    def cell(number: float | None) -> str:
        if number is None:
            return ""
        return f"{number:,.{0 if number >= 10 else 2 if number >= 0.1 else 3}f}"

    print_row(title, *table)
    print_row("---", *["--:"] * len(table))
    for name in rows_of(table):
        print_row(name, *(cell(column.get(name)) for column in table.values()))
    print(flush=True)


def draw(ratios: Table, path: Path) -> None:
    from matplotlib.figure import Figure

    names = rows_of(ratios)
    height = 1.2 + 0.19 * len(names) * max(len(ratios), 1.5)
    figure = Figure(figsize=(8, height), layout="constrained")
    axes, thickness = figure.subplots(), 0.8 / len(ratios)
    for place, (device, column) in enumerate(ratios.items()):
        rows = [names.index(name) + (place + 0.5) * thickness - 0.4 for name in column]
        lengths = [ratio - 1 for ratio in column.values()]
        bars = axes.barh(rows, lengths, thickness, left=1, label=device)
        labels = [f"{ratio:.2f}" for ratio in column.values()]
        axes.bar_label(bars, labels, padding=3, fontsize=8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.use_sticky_edges = False
    axes.margins(x=0.1, y=0.02)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.set_xlabel("gridloom's speed over that of each row's best peer")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--devices", nargs="+", required=True, help="such as cuda:0")
    parser.add_argument("--peers", nargs="+", default=[], choices=PEERS)
    usual = [
        group
        for group in WITH_PEERS + ALONE
        if group not in ["held_out", "awkward", "gpu_cliffs"]
    ]
    parser.add_argument(
        "--groups", nargs="+", default=usual, choices=WITH_PEERS + ALONE + WITH_PLAIN
    )
    parser.add_argument("--gridloom", default=GRIDLOOM)
    parser.add_argument(
        "--chart", type=Path, help="an image file to draw the ratios in"
    )
    options = parser.parse_args()
    if not options.peers and set(options.groups) & set(WITH_PEERS):
        parser.error(f"the groups {', '.join(WITH_PEERS)} need --peers")

    checksums: Column = {}
    ours = {
        group: {
            device: measure_gridloom(
                options.gridloom, device, options.size, group, checksums
            )
            for device in options.devices
        }
        for group in options.groups
    }
    names = [
        name for group in ours if group in WITH_PEERS for name in rows_of(ours[group])
    ]
    peers = dict(
        measure_peer(options.gridloom, peer, options.size, names, checksums)
        for peer in options.peers
        if names
    )

    charted: Table = {device: {} for device in options.devices}
    for group, table in ours.items():
        if group in WITH_PEERS:
            ratios = {device: speedups(table[device], peers) for device in table}
            theirs = {
                peer: {name: times[name] for name in rows_of(table) if name in times}
                for peer, times in peers.items()
            }
            table = theirs | table
            for device, column in ratios.items():
                charted[device] |= column
                table[f"best peer / {device}"] = with_mean(column)
        elif group in WITH_PLAIN:
            table = beside_plain(table)
        print_table(group if group == "figures" else f"{group}, µs", table)
    if options.chart and names:
        draw(charted, options.chart)
    if unconfirmed := [name for name in names if name not in rows_of(peers)]:
        sys.exit(f"error: no peer agrees with gridloom on {', '.join(unconfirmed)}")


if __name__ == "__main__":
    main()
