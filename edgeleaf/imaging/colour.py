"""From any colour mode, bit depth and profile to the 8-bit sRGB that a viewer would show."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from edgeleaf.errors import UnreadablePhoto

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform


def to_srgb(image: Image.Image) -> Image.Image:
    """Transparent parts become white, as on a page."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bit_grey(image)
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if profile and (transform := _srgb_transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips at 255, which turns a 16-bit photo white.
    values = np.asarray(image, dtype=np.float32)
    white = 1 if image.mode == "F" else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise UnreadablePhoto(f"its values are not between 0 and {white}; save it with 8 bits a channel")
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))


@lru_cache(maxsize=16)
def _srgb_transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None where there is nothing to do: the profile is sRGB, damaged, or for another mode."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
