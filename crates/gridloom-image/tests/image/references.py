"""The references, where one call of SciPy, scikit-image or OpenCV will not do."""

import itertools

import cv2
import numpy as np
import skimage
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage, signal

PAD_MODES = {"nearest": "edge", "mirror": "reflect", "reflect": "symmetric"}


def save_pictures(folder):
    for name, part in [
        ("camera", np.s_[90:250, 180:371]),
        ("coins", np.s_[::2, ::2]),
        ("astronaut", np.s_[60:160:2, 160:290:2]),
    ]:
        whole = getattr(skimage.data, name)()
        Image.fromarray(whole).save(f"{folder}/whole_{name}.png")
        Image.fromarray(whole[part]).save(f"{folder}/{name}.png")


def save_as_people_do(folder):
    """Files of every kind, each beside the bytes that Pillow reads from it."""
    from PIL import ImageOps

    photo = Image.fromarray(skimage.data.astronaut()[60:100, 200:257])
    files = {
        "grey.png": (photo.convert("L"), {}),
        "bits.png": (photo.convert("1"), {}),
        "palette.png": (photo.convert("P"), {}),
        "clear_palette.png": (photo.convert("P"), {"transparency": 0}),
        "grey_alpha.png": (photo.convert("LA"), {}),
        "alpha.png": (photo.convert("RGBA"), {}),
        "grey.jpg": (photo.convert("L"), {}),
        "progressive.jpg": (photo, {"progressive": True, "subsampling": 0}),
        "restarts.jpg": (photo, {"restart_marker_blocks": 2, "subsampling": 0}),
        "print.jpg": (photo.convert("CMYK"), {}),
    }
    for turn, kind in itertools.product(range(1, 9), ["jpg", "png"]):
        exif = Image.Exif()
        exif[0x0112] = turn
        files[f"turned_{turn}.{kind}"] = (photo, {"exif": exif, "subsampling": 0})
    for name, (image, options) in files.items():
        image.save(f"{folder}/{name}", **options)
        seen = ImageOps.exif_transpose(Image.open(f"{folder}/{name}"))
        seen.convert("RGBA").save(f"{folder}/{name}.seen", "png", exif=b"")


def floats(a):
    return a.astype(np.float64)


def white(a):
    return np.iinfo(a.dtype).max if a.dtype.kind in "iu" else 1


def rounded(exact, ours):
    """The nearest value of our type. Within `f32`'s error of a tie, either will do."""
    if ours is None or ours.dtype.kind == "f" or ours.shape != np.shape(exact):
        return exact
    exact = np.clip(exact, np.iinfo(ours.dtype).min, np.iinfo(ours.dtype).max)
    is_tie = abs(exact - ours) < 0.5 + 2e-6 * white(ours)
    return np.where(is_tie, ours, np.rint(exact))


def but_for_a_few(theirs, ours, share, tolerance=0):
    """Ours, if no more than a `share` of the elements differ by over `tolerance`."""
    differ = ~np.isclose(floats(theirs), ours, 0, tolerance, equal_nan=True)
    return ours if differ.sum() <= share * differ.size else theirs


def batched(function, a, rank=2):
    """Applies `function` to the last `rank` axes."""
    return function(a) if a.ndim == rank else [batched(function, x, rank) for x in a]


def options(border):
    return {"mode": border[0], "cval": border[1]}


def padded(a, widths, border):
    mode = PAD_MODES.get(border[0], border[0])
    constant = {"constant_values": border[1]} if mode == "constant" else {}
    return np.pad(a, widths, mode, **constant)


def over_windows(reduce, a, sizes, border):
    """SciPy's filters give no particular answer for NaN, so NumPy reduces each window."""
    if a.size == 0:
        return a
    widths = [(size // 2, (size - 1) // 2) for size in sizes]
    windows = sliding_window_view(padded(a, widths, border), sizes)
    return reduce(windows.reshape(*a.shape, -1))


def ranked(function, pick, a, sizes, border):
    """SciPy's own filter, unless there is a NaN or the window is wider than the picture."""
    if np.isnan(a).any() or (np.array(sizes) > a.shape).any():
        return over_windows(pick, a, sizes, border)
    return function(a, size=sizes, **options(border))


def morphology(name, a, footprint, border):
    if a.size == 0:
        return a
    steps = {"opening": ["erosion", "dilation"], "closing": ["dilation", "erosion"]}
    for step in steps.get(name, [name]):
        function, reach = getattr(ndimage, f"grey_{step}"), max(footprint.shape)
        inside = (slice(reach, -reach),) * a.ndim
        a = function(padded(a, reach, border), footprint=footprint)[inside]
    return a


def sobel(a, axis, border):
    inside = (slice(1, -1),) * a.ndim
    return ndimage.sobel(padded(floats(a), 1, border), axis)[inside] if a.size else a


def sampling(border):
    """SciPy's warps have other names for two of the paddings."""
    mode = f"grid-{border[0]}" if border[0] in ["constant", "wrap"] else border[0]
    return {"mode": mode, "cval": border[1], "prefilter": False}


def resize(a, shape, order, blurs):
    """scikit-image's, which mirrors as it shrinks. Growing repeats the edge instead."""
    smaller = np.minimum(shape, a.shape)
    a = skimage.transform.resize(a, smaller, order, anti_aliasing=blurs)
    return skimage.transform.resize(a, shape, order, "edge")


def each_channel(function, a):
    if a.ndim == 2:
        return function(a)
    return np.stack([function(a[..., c]) for c in range(a.shape[-1])], -1)


def bilateral(a, sigma, colour_sigma, border):
    """The last axis is the channels."""
    a, radius, sums, total = floats(a), int(np.ceil(3 * sigma)), 0, 0
    around = padded(a, [(radius, radius)] * (a.ndim - 1) + [(0, 0)], border)
    for start in np.ndindex((2 * radius + 1,) * (a.ndim - 1)):
        if (squared := ((np.array(start) - radius) ** 2).sum()) <= radius**2:
            other = around[*(slice(i, i + n) for i, n in zip(start, a.shape))]
            apart = ((other - a) ** 2).sum(-1, keepdims=True) / colour_sigma**2
            weight = np.exp(-(squared / sigma**2 + apart) / 2)
            sums, total = sums + weight * other, total + weight
    return sums / total


def mean_shift(a, radius, colour_radius, steps):
    a = floats(a)
    result, places = a.copy(), np.stack(np.indices(a.shape[:2]), -1)
    for own in np.ndindex(a.shape[:2]):
        place = np.array(own)
        for _ in range(steps):
            near = (abs(places - place) <= radius).all(-1)
            near &= ((a - result[own]) ** 2).sum(-1) <= colour_radius**2
            if count := near.sum():
                place = (places[near].sum(0) + count // 2) // count
                result[own] = a[near].mean(0)
    return result


def diffuse(a, axes, conduction, time_step, steps):
    a = floats(a)
    for _ in range(steps):
        flows = [conduction(d := np.diff(a, axis=axis)) * d for axis in axes]
        for axis, flow in zip(axes, flows):
            a = a + time_step * np.diff(flow, axis=axis, prepend=0, append=0)
    return a


def landweber(a, psf, rate, steps):
    """With the blur as a matrix, whose transpose needs no convention."""
    units = np.eye(a.size).reshape(-1, *a.shape)
    blur = np.array([signal.convolve(unit, psf, "same").ravel() for unit in units]).T
    estimate = floats(a).ravel()
    for _ in range(steps):
        estimate = estimate + rate * blur.T @ (a.ravel() - blur @ estimate)
    return estimate.reshape(a.shape)


def equalise(a):
    result, is_counted = floats(a), np.isfinite(a)
    result[is_counted] = skimage.exposure.equalize_hist(a[is_counted]) * white(a)
    return result


def structure(rank, axes, most):
    steps = abs(np.indices((3,) * rank) - 1)
    others = [axis for axis in range(rank) if axis not in axes]
    return (steps.sum(0) <= most) & (steps[others].sum(0) == 0)


def distances(mask, spacings):
    if mask.all():
        return np.full(mask.shape, np.inf)
    if spacings[0] == 0:
        return [distances(it, spacings[1:]) for it in mask]
    return ndimage.distance_transform_edt(mask, spacings)


def confidence_connected(a, seed, radius, deviations, steps):
    seeds = np.zeros(a.shape, bool)
    seeds[*seed] = True
    region = ndimage.maximum_filter(seeds, 2 * radius + 1, mode="constant")
    for _ in range(steps + 1):
        mean, reach = a[region].mean(), a[region].std() * deviations
        alike = (a >= min(mean - reach, a[*seed])) & (a <= max(mean + reach, a[*seed]))
        region = skimage.segmentation.flood(alike, tuple(seed), connectivity=1)
    return region


def fast_corners(a, threshold):
    detector = cv2.FastFeatureDetector_create(threshold, nonmaxSuppression=False)
    found = np.zeros(a.shape, bool)
    for corner in detector.detect(np.ascontiguousarray(a)):
        found[int(corner.pt[1]), int(corner.pt[0])] = True
    return found


def template_sums(term, a, template):
    axes = tuple(range(-template.ndim, 0))
    windows = sliding_window_view(floats(a), template.shape, axes)
    return term(windows - template).sum(axes)


def matches(a, b, ratio):
    """OpenCV's matcher, with both of the usual tests."""
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
    matcher = cv2.BFMatcher(cv2.NORM_L2 if a.dtype.kind == "f" else cv2.NORM_HAMMING)
    back = [it.trainIdx for it in matcher.match(b, a)]
    return [
        (best.queryIdx, best.trainIdx)
        for best, next in matcher.knnMatch(a, b, 2)
        if best.distance < ratio * next.distance
        and back[best.trainIdx] == best.queryIdx
    ]
