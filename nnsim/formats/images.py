"""Patterns from a folder of images."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nnsim.errors import NnsimError
from nnsim.formats.files import FileError, PathLike
from nnsim.model.arrays import Array
from nnsim.model.limits import check_pattern_size
from nnsim.model.patterns import Patterns

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".gif": "GIF", ".tif": "TIFF",
            ".tiff": "TIFF", ".webp": "WEBP", ".pbm": "PPM", ".pgm": "PPM", ".ppm": "PPM"}  # fmt: skip


def _natural(text: str) -> list[object]:
    """Sorts 2 before 10."""
    return [int(part) if k % 2 else part.lower() for k, part in enumerate(re.split(r"([0-9]+)", text))]


def _brightness(path: Path, width: int, height: int) -> Array:
    from PIL import Image, ImageOps

    from nnsim.model.pictures import scaled

    try:
        with Image.open(path, formats=sorted(set(_FORMATS.values()))) as opened:
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):
                return scaled(np.asarray(image) / 65535, width, height)
            on_paper = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return scaled(np.asarray(on_paper.convert("L")), width, height) / 255
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise FileError(path, None, f"Cannot read this image ({error}). Remove it from the folder.") from None


def load_images(folder: PathLike, width: int, height: int, report: Callable[[float], object] | None = None) -> Patterns:
    """Scale each image to the grid, ink high and paper low, with one-of-n targets.

    The class is the subfolder's name, or else the file's name without a counter such as `_12`.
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
    for number, path in enumerate(files):
        pictures[number] = _brightness(path, width, height)
        if report:
            report(number / len(files))
    is_light_paper = (
        np.concatenate([pictures[:, [0, -1]].ravel(), pictures[:, :, [0, -1]].ravel()]).mean() > pictures.mean()
    )
    targets = np.array([names[name] for name in classes])[:, None] == np.arange(len(names))
    return Patterns(1 - pictures if is_light_paper else pictures, targets, classes, root.name)
