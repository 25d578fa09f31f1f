"""Patterns from a folder of images."""

import re
from pathlib import Path

import numpy as np

from nnsim.core.arrays import Array
from nnsim.core.limits import check_pattern_size
from nnsim.errors import NnsimError, Report
from nnsim.formats.files import FileError, PathLike
from nnsim.patterns.patterns import Patterns

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".gif": "GIF", ".tif": "TIFF",
            ".tiff": "TIFF", ".webp": "WEBP", ".pbm": "PPM", ".pgm": "PPM", ".ppm": "PPM"}  # fmt: skip
_LEAST_TRANSPARENT = 0.25  # of the pixels; fewer are only rounded corners


def _natural(text: str) -> list[object]:
    """Sorts 2 before 10."""
    return [int(part) if k % 2 else part.lower() for k, part in enumerate(re.split(r"([0-9]+)", text))]


def _brightness(path: Path, width: int, height: int) -> tuple[Array, bool]:
    """From 0 to 1; or for a drawing on a transparent ground its ink, whatever the colour, and then True."""
    from PIL import Image, ImageOps

    from nnsim.patterns.pictures import scaled

    try:
        with Image.open(path, formats=sorted(set(_FORMATS.values()))) as opened:
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith(("I", "F")):
                values = np.nan_to_num(np.asarray(image, np.float64), posinf=0, neginf=0).clip(0)
                # Such files do not say what white is. It is the usual end of a scale, or else the brightest pixel.
                ends = (1, 255, 65535) if image.mode == "F" else (255, 65535)
                white = next((end for end in ends if values.max() <= 1.05 * end), values.max())
                return scaled((values / white).clip(0, 1), width, height), False
            grey, opacity = np.asarray(image.convert("RGBA").convert("LA"), np.float32).transpose(2, 0, 1) / 255
            if np.mean(opacity < 0.5) < _LEAST_TRANSPARENT:
                return scaled(grey * opacity + 1 - opacity, width, height), False
            is_light_ink = np.sum(grey * opacity) > np.sum(opacity) / 2
            return scaled(opacity * (grey if is_light_ink else 1 - grey), width, height), True
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise FileError(path, None, f"Cannot read this image ({error}). Remove it from the folder.") from None


def load_images(folder: PathLike, width: int, height: int, report: Report | None = None) -> Patterns:
    """Patterns from the images in a `folder`, scaled to `width` × `height`, ink high and paper low.

    The targets are one of n. The class is the subfolder's name, or else the file's name without a counter such as
    `_12`. `report` hears the progress.
    """
    root = Path(folder)
    files = [
        path
        for path in sorted(root.rglob("*"), key=lambda path: _natural(str(path)))
        if path.suffix.lower() in _FORMATS and not any(part.startswith(".") for part in path.relative_to(root).parts)
    ]
    if not files:
        raise NnsimError(f"{root}: There are no images here. Choose a folder with {', '.join(_FORMATS)} files.")
    classes = [re.sub(r"(?<=.)[ _-]+\(?\d+\)?$", "", p.stem) if p.parent == root else p.parent.name for p in files]
    names = {name: k for k, name in enumerate(sorted(dict.fromkeys(classes), key=_natural))}
    check_pattern_size(len(files), width * height + len(names))
    pictures = np.empty((len(files), height, width), np.float32)
    is_ink = np.zeros(len(files), bool)
    for number, path in enumerate(files):
        pictures[number], is_ink[number] = _brightness(path, width, height)
        if report:
            report(number / len(files))
    opaque = pictures[~is_ink]
    if (
        len(opaque)
        and np.concatenate([opaque[:, [0, -1]].ravel(), opaque[:, :, [0, -1]].ravel()]).mean() > opaque.mean()
    ):
        pictures[~is_ink] = 1 - opaque  # the paper is light
    targets = np.array([names[name] for name in classes])[:, None] == np.arange(len(names))
    return Patterns(pictures, targets, classes, root.name, shape=(width, height, 1))
