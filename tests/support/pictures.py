"""What the page has drawn."""

import base64
import io

import numpy as np
from PIL import Image

# Parts of the picture, as shares of it: left, top, right, bottom.
SKY = (0.3, 0.0, 0.7, 0.06)
VEHICLE = (0.44, 0.45, 0.56, 0.75)
FOREGROUND = (0.42, 0.8, 0.58, 0.95)
WHOLE = (0.0, 0.0, 1.0, 1.0)


class Picture:
    """A frame with every tile loaded, without the overlay."""

    def __init__(self, page):
        # Twice, since the camera settles on the finer ground and then needs other tiles.
        for _ in range(2):
            page.wait_for_timeout(300)
            page.evaluate("earthView.whenLoaded()")
        address = page.evaluate("(earthView.render(), document.querySelector('canvas').toDataURL())")
        self._pixels = np.asarray(
            Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))).convert("RGB"), int
        )

    def share(self, colour, part=WHOLE):
        """Of the pixels in a part, the share for which `colour(red, green, blue)` holds."""
        return colour(*self._within(part).transpose(2, 0, 1)).mean()

    def brightness(self, part=WHOLE):
        return self._within(part).mean()

    def _within(self, part):
        height, width, _ = self._pixels.shape
        left, top, right, bottom = np.multiply(part, (width, height, width, height)).astype(int)
        return self._pixels[top:bottom, left:right]


def sky(red, green, blue):
    return (blue > 170) & (blue >= green - 5) & (green >= red - 5)


def vegetation(red, green, blue):
    return (green > blue + 12) & (green > red - 10)


def water(red, green, blue):
    return (blue > red + 20) & (green > red + 10)


def asphalt(red, green, blue):
    return (np.ptp([red, green, blue], axis=0) < 25) & (green > 20) & (green < 130)


def red_paint(red, green, blue):
    return (red > 90) & (red > 2 * green)


def blue_paint(red, green, blue):
    return (blue > 90) & (blue > 1.5 * green) & (blue > 2 * red)


def white_paint(red, green, blue):
    return (np.minimum(red, blue) > 150) & (abs(red - blue) < 30)


def bare_metal(red, green, blue):
    return (abs(green - blue) < 16) & (abs(red - green) < 16) & (green > 90)
