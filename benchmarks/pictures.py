"""Times gridloom-image and gridloom-signal beside their peers, and prints a table for each group.

On a GPU the peer is CuPy. On the CPU they are SciPy and OpenCV. A peer counts only where its result
agrees with gridloom's.
"""

import argparse
import importlib
import sys
from types import ModuleType

import numpy as np
from compare import Table, agrees, print_table, speedups, with_mean
from harness import hashes, measure_crate, noise
from libraries import Array, Function, open_peer
from peers import measure

SIDES = {"gpu": 8192, "cpu": 3000, "tiny": 256}
GROUPS = {
    "usual": "gaussian median_3 median_5 maximum_15 rotate label distance sosfilt",
    "others": "gaussian_u8 median_3_u8 median_9_u8 maximum_15_u8 rotate_u8 uniform_15 "
    "sobel erode_disc bilateral enlarge distance_far edges_of_rgb edges_of_rgb_u8",
}
SECTIONS = [[0.02, 0.04, 0.02, 1, -1.9 * r, r * r] for r in (0.6, 0.7, 0.8, 0.9)]
GREY = np.array([0.2125, 0.7154, 0.0721], "f")
DISC = np.hypot(*np.ogrid[-5:6, -5:6]) <= 5


def operand(name: str, xp: ModuleType, ndimage: ModuleType) -> Array:
    """The same as in the crate's benches/pictures.rs."""
    function, side = name.split("/")[0], int(name.split("/")[1])
    if function == "distance_far":
        return xp.asarray(hashes(side * side).reshape(side, side) >> 16 != 0)
    random = xp.asarray(noise(side, side))
    if function in ["label", "distance"]:
        return ndimage.gaussian_filter(random, 3, mode="nearest") > 0
    if function == "sosfilt":
        return random.reshape(8, -1)
    if function.startswith("edges_of_rgb"):
        random = xp.tile(random, 3).reshape(side, side, 3)
    if function.endswith("_u8"):
        return ((random + 0.5) * 256).clip(0, 255).astype("uint8")
    return random + 0.5


def like_scipy(
    xp: ModuleType, ndimage: ModuleType, signal: ModuleType
) -> dict[str, Function]:
    edge = {"mode": "nearest"}
    sections, disc = xp.asarray(SECTIONS, "f"), xp.asarray(DISC)
    narrow = {} if xp is np else {"float64_distances": False}
    weights = xp.asarray(GREY)

    def edges(a: Array) -> Array:
        grey, white = (a * weights).sum(-1), 255 if a.dtype == "B" else 1
        return ndimage.sobel(grey.round() if white > 1 else grey, 1, **edge) > white / 2

    return {
        "edges_of_rgb": edges,
        # With a float result, since SciPy would round an integer one down after each axis.
        "gaussian": lambda a: ndimage.gaussian_filter(a, 2, output="f", **edge),
        "uniform_15": lambda a: ndimage.uniform_filter(a, 15, **edge),
        "sobel": lambda a: ndimage.sobel(a, 1, **edge),
        "median_3": lambda a: ndimage.median_filter(a, 3, **edge),
        "median_5": lambda a: ndimage.median_filter(a, 5, **edge),
        "median_9": lambda a: ndimage.median_filter(a, 9, **edge),
        "maximum_15": lambda a: ndimage.maximum_filter(a, 15, **edge),
        "erode_disc": lambda a: ndimage.grey_erosion(a, footprint=disc, **edge),
        "rotate": lambda a: ndimage.rotate(a, 30, reshape=False, order=1, **edge),
        "enlarge": lambda a: ndimage.zoom(a, 1.5, order=1, grid_mode=True, **edge),
        "label": lambda a: ndimage.label(a)[0],
        "distance": lambda a: ndimage.distance_transform_edt(a, **narrow),
        "distance_far": lambda a: ndimage.distance_transform_edt(a, **narrow),
        "sosfilt": lambda a: signal.sosfilt(sections, a),
    }


def like_opencv(cv: ModuleType, side: int) -> dict[str, Function]:
    edge = {"borderType": cv.BORDER_REPLICATE}
    turn = cv.getRotationMatrix2D(((side - 1) / 2,) * 2, 30, 1)

    def distance(a: Array) -> Array:
        return cv.distanceTransform(a.view("B"), cv.DIST_L2, cv.DIST_MASK_PRECISE)

    def edges(a: Array) -> Array:
        slopes = cv.Sobel(cv.transform(a, GREY[None]), cv.CV_32F, 1, 0, **edge)
        return slopes > (255 if a.dtype == "B" else 1) / 2

    return {
        "edges_of_rgb": edges,
        "gaussian": lambda a: cv.GaussianBlur(a, (17, 17), 2, **edge),
        "uniform_15": lambda a: cv.blur(a, (15, 15), **edge),
        "sobel": lambda a: cv.Sobel(a, cv.CV_32F, 1, 0, **edge),
        "median_3": lambda a: cv.medianBlur(a, 3),
        "median_5": lambda a: cv.medianBlur(a, 5),
        "median_9": lambda a: cv.medianBlur(a, 9),
        "maximum_15": lambda a: cv.dilate(a, np.ones((15, 15), "B"), **edge),
        "erode_disc": lambda a: cv.erode(a, DISC.view("B"), **edge),
        "bilateral": lambda a: cv.bilateralFilter(a, 11, 0.2, 1.5, **edge),
        "rotate": lambda a: cv.warpAffine(
            a, turn, a.shape, borderMode=cv.BORDER_REPLICATE
        ),
        "enlarge": lambda a: cv.resize(a, None, fx=1.5, fy=1.5),
        "label": lambda a: cv.connectedComponents(a.view("B"), connectivity=4)[1],
        "distance": distance,
        "distance_far": distance,
    }


def measure_library(
    library: str, size: str, checksums: dict[str, float]
) -> dict[str, float]:
    peer = open_peer("cupy" if library == "cupy" else "numpy", size)
    package = "cupyx.scipy" if library == "cupy" else "scipy"
    ndimage, signal = (
        importlib.import_module(f"{package}.{it}") for it in ["ndimage", "signal"]
    )
    if library == "opencv":
        functions = like_opencv(importlib.import_module("cv2"), SIDES[size])
    else:
        functions = like_scipy(peer.xp, ndimage, signal)
    times = {}
    for name in checksums:
        if function := functions.get(name.split("/")[0].removesuffix("_u8")):
            argument = operand(name, peer.xp, ndimage)
            checksum = float(abs(function(argument)).mean(dtype="d"))
            if agrees(name, {"checksum": checksum}, checksums):
                times[name] = measure(peer, function, [argument], 50)["microseconds"]
            else:
                print(f"{library} gives another result for {name}", file=sys.stderr)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=SIDES)
    parser.add_argument(
        "program", help="what `cargo bench -p gridloom-image --no-run` built"
    )
    parser.add_argument("--devices", nargs="+", required=True, help="such as cuda:0")
    parser.add_argument(
        "--peers", nargs="+", required=True, choices=["cupy", "scipy", "opencv"]
    )
    parser.add_argument("--groups", nargs="+", default=list(GROUPS), choices=GROUPS)
    options = parser.parse_args()

    for group in options.groups:
        names = [f"{it}/{SIDES[options.size]}" for it in GROUPS[group].split()]
        ours, checksums = measure_crate(options.program, options.devices, names)
        theirs: Table = {
            it: measure_library(it, options.size, checksums) for it in options.peers
        }
        ratios = {
            f"{library} / {device}": with_mean(speedups(times, {library: column}))
            for library, column in theirs.items()
            for device, times in ours.items()
        }
        print_table(f"{group}, µs", ours | theirs | ratios)


if __name__ == "__main__":
    main()
