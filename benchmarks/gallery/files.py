"""Pictures that are small enough to commit."""

import io
from pathlib import Path

from PIL import Image

_MOST_BYTES, _WIDEST = 245_000, 1600


def save_jpeg(screenshot: bytes, out: Path) -> None:
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB")
    picture.thumbnail((_WIDEST, picture.height), Image.Resampling.LANCZOS)
    for quality in range(90, 0, -2):
        picture.save(out, "JPEG", quality=quality, optimize=True, progressive=True)
        if out.stat().st_size <= _MOST_BYTES:
            break
