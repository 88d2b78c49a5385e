"""Boxes and words on a picture."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sparc_core.geometry import Array, Box
from sparc_core.rendering.colors import Color


def _font(picture: Array) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(max(max(picture.shape) // 32, 10))


def with_boxes(picture: Array, boxes: list[tuple[Box, str, Color]]) -> Array:
    image, font = Image.fromarray(picture), _font(picture)
    pen = ImageDraw.Draw(image)
    for (x1, y1, x2, y2), label, color in boxes:
        pen.rectangle((x1, y1, max(x1, x2), max(y1, y2)), outline=color, width=3)
        _, _, right, bottom = pen.textbbox((x1 + 5, y1 + 2), label, font)
        pen.rectangle((x1, y1, right + 5, bottom + 4), fill=color)
        pen.text((x1 + 5, y1 + 2), label, "black", font)
    return np.asarray(image)


def with_caption(picture: Array, caption: str) -> Array:
    """With a white strip below it. The strip's height is even, as video codecs need."""
    height, width = picture.shape[:2]
    strip = 2 * max(max(height, width) // 36, 9)
    image = Image.new("RGB", (width, height + strip), "white")
    image.paste(Image.fromarray(picture))
    middle = (width / 2, height + strip / 2)
    ImageDraw.Draw(image).text(middle, caption, "black", _font(picture), anchor="mm")
    return np.asarray(image)
