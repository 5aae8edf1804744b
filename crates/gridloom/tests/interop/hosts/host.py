"""Launches an exported kernel with PyOpenCL, knowing nothing of it but its manifest.

Usage: host.py MANIFEST JOB. The job and the output are described in hosts.rs.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

Json = Any


def dtype(layout: Json) -> np.dtype[Any]:
    if layout["kind"] == "array":
        return np.dtype((dtype(layout["element"]), layout["length"]))
    if layout["kind"] == "struct":
        fields = layout["fields"]
        return np.dtype(
            {
                "names": [field["name"] for field in fields],
                "formats": [dtype(field["type"]) for field in fields],
                "offsets": [field["offset"] for field in fields],
                "itemsize": layout["size"],
            }
        )
    name = layout["name"]
    return np.dtype("?" if name == "bool" else f"{name[0]}{layout['size']}")


def encode(layout: Json, values: list[Json]) -> bytes:
    def positional(layout: Json, value: Json) -> Any:
        if layout["kind"] == "array":
            return [positional(layout["element"], item) for item in value]
        if layout["kind"] == "struct":
            return tuple(
                positional(f["type"], value[f["name"]]) for f in layout["fields"]
            )
        return value

    array = np.zeros(len(values), dtype(layout))
    array[:] = [positional(layout, value) for value in values]
    return array.tobytes()


def build(context: Any, manifest: Json, folder: Path, job: Json) -> Any:
    if "spirv" in job:
        program = cl.Program(context, Path(job["spirv"]).read_bytes()).build()
    else:
        text = (folder / manifest["source"]).read_text()
        program = cl.Program(context, text).build(manifest["options"])
    return cl.Kernel(program, manifest["entry"])


def given(argument: Json, manifest: Json, job: Json) -> Json:
    """A value, an array's elements, or the length of local memory."""
    role = argument["role"]
    if role in ("source", "generator"):
        value = job["arguments"][argument["name"]]
        return value["values"] if argument["kind"] == "buffer" else value
    if role in ("length", "extent"):
        owner = manifest["arguments"][argument["of"]]
        if role == "extent":
            return job["arguments"][owner["name"]]["shape"][argument["axis"]]
        contents = given(owner, manifest, job)
        return len(contents) if owner["kind"] == "buffer" else contents
    if role == "range":
        return job["range"][argument["axis"]]
    if role == "scratch":
        return int(np.prod(group_of(manifest, job))) if argument["per_item"] else 1
    assert role == "fault", role
    return [0] * 6


def group_of(manifest: Json, job: Json) -> list[int]:
    return manifest["grid"]["required_group"] or job["group"]


def main() -> None:
    path = Path(sys.argv[1])
    manifest, job = json.loads(path.read_text()), json.loads(sys.argv[2])
    assert (manifest["format"], manifest["version"]) == ("gridloom-kernel", 1)
    devices = [it for platform in cl.get_platforms() for it in platform.get_devices()]
    context = cl.Context([next(it for it in devices if job["device"] in it.name)])
    kernel = build(context, manifest, path.parent, job)
    queue = cl.CommandQueue(context)

    buffers = []
    for index, argument in enumerate(manifest["arguments"]):
        layout, value = argument["type"], given(argument, manifest, job)
        if argument["kind"] == "value":
            kernel.set_arg(index, encode(layout, [value]))
        elif argument["kind"] == "local":
            kernel.set_arg(index, cl.LocalMemory(value * layout["size"]))
        else:
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
            buffer = cl.Buffer(context, flags, hostbuf=encode(layout, value))
            buffers.append((argument, buffer))
            kernel.set_arg(index, buffer)

    group = group_of(manifest, job)
    covered = [-(-items // size) * size for items, size in zip(job["range"], group)]
    cl.enqueue_nd_range_kernel(queue, kernel, tuple(covered[::-1]), tuple(group[::-1]))

    output: Json = {"fault": None}
    for argument, buffer in buffers:
        contents = np.empty(buffer.size, np.uint8)
        cl.enqueue_copy(queue, contents, buffer)
        if argument["role"] == "source" and argument["writable"]:
            output[argument["name"]] = contents.view(dtype(argument["type"])).tolist()
        elif argument["role"] == "fault" and (code := contents.view(np.uint32)[0]):
            text = next(it["text"] for it in manifest["faults"] if it["code"] == code)
            output["fault"] = [text, *contents.view(np.uint64)[1:].tolist()]
    print(json.dumps(output))


main()
