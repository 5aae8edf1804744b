"""Runs `gridloom bench` and the Python peers one after another, and prints a table of both."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from peers import PEERS, SIZES, WORKLOADS

Times = dict[str, float]

# It would spend minutes compiling this one.
LEFT_OUT = {"torch-compile": {"wide_sum"}}


def output_of(*command: str) -> Any:
    print(*command, file=sys.stderr)
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode != 0:
        sys.exit(f"error: that command ended with status {finished.returncode}")
    return json.loads(finished.stdout)


def time_gridloom(program: str, device: str, size: str, names: list[str]) -> Times:
    options = ["--json", "--device", device, "--size", size]
    report = output_of(program, "bench", *options, *names)
    return {row["name"]: row["microseconds"] for row in report["workloads"]}


def time_peer(peer: str, size: str, names: list[str]) -> tuple[str, Times]:
    script = str(Path(__file__).with_name("peers.py"))
    names = [name for name in names if name not in LEFT_OUT.get(peer, set())]
    report = output_of(sys.executable, script, peer, size, *names) if names else {}
    times = {name: report[name][0] for name in names}
    return f"{peer} {report.get('version', '')}", times


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def print_table(
    names: list[str], ours: dict[str, Times], peers: dict[str, Times]
) -> None:
    """Times are microseconds; a ratio above one means that gridloom is faster."""
    best = {
        name: min(times[name] for times in peers.values() if name in times)
        for name in names
        if any(name in times for times in peers.values())
    }
    speedups = [f"best peer / {device}" for device in ours]
    print_row("µs", *peers, *ours, *speedups)
    print_row("---", *["--:"] * (len(peers) + 2 * len(ours)))
    for name, fastest in best.items():
        columns = [*peers.values(), *ours.values()]
        cells = [f"{times[name]:,.0f}" if name in times else "" for times in columns]
        ratios = [f"{fastest / times[name]:.2f}" for times in ours.values()]
        print_row(name, *cells, *ratios)
    means = [
        statistics.geometric_mean(best[name] / times[name] for name in best)
        for times in ours.values()
    ]
    blanks = [""] * (len(peers) + len(ours))
    print_row("geometric mean", *blanks, *(f"{mean:.2f}" for mean in means))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=list(SIZES))
    parser.add_argument("--devices", nargs="+", required=True, help="such as cuda:0")
    parser.add_argument("--peers", nargs="+", required=True, choices=PEERS)
    parser.add_argument("--names", nargs="+", default=WORKLOADS, choices=WORKLOADS)
    parser.add_argument("--gridloom", default="target/release/gridloom")
    options = parser.parse_args()

    ours = {
        device: time_gridloom(options.gridloom, device, options.size, options.names)
        for device in options.devices
    }
    peers = dict(time_peer(peer, options.size, options.names) for peer in options.peers)
    print_table(options.names, ours, peers)


if __name__ == "__main__":
    main()
