"""What the crates' benchmarks share. harness.rs is their other half."""

import os
import sys

import numpy as np
from compare import Column, Table, agrees, output_of
from libraries import Array


def hashes(length: int) -> Array:
    bits = np.arange(1, length + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)
    bits = (bits ^ (bits >> 15)) * np.uint32(0x85EBCA6B)
    return bits ^ (bits >> 13)


def noise(*shape: int) -> Array:
    return (hashes(int(np.prod(shape))).astype("f") / 2**32 - 0.5).reshape(shape)


def measure_crate(
    program: str, devices: list[str], names: list[str]
) -> tuple[Table, Column]:
    """The times on each device, and the checksums, on which all devices must agree."""
    times: Table = {}
    checksums: Column = {}
    for device in devices:
        os.environ["GRIDLOOM_DEVICE"] = device
        report = output_of(program, *names)
        times[device] = {name: report[name]["microseconds"] for name in names}
        for name in names:
            checksums.setdefault(name, report[name]["checksum"])
            if not agrees(name, report[name], checksums):
                sys.exit(f"error: {device} gives another result for {name}")
    return times, checksums
