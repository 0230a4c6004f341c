"""From a photo in any form to upright RGB."""

from pathlib import Path

from PIL import Image, ImageOps

from edgeleaf.imaging import Pixels

PhotoSource = str | Path | bytes | Image.Image | Pixels


def open_photo(source: PhotoSource, at_least: int | None = None) -> Image.Image:
    """The upright RGB photo. With `at_least`, a large JPEG may come back smaller, but not under that side."""
    assert isinstance(source, str | Path)
    return ImageOps.exif_transpose(Image.open(source)).convert("RGB")
