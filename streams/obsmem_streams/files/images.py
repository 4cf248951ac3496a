"""Images, which only a model can read."""

import io
from base64 import b64encode

from PIL import Image, ImageOps, ImageSequence

from obsmem_processors.documents.reading import FileText, Section
from obsmem_schemas.errors import UnreadableFile
from obsmem_streams.files import limits
from obsmem_streams.files.limits import Options

NEEDS_MODEL = "reading it needs OCR first, or a model that takes images and the setting read_images"
SIDE_PIXELS = 2_000


def read(name: str, data: bytes, options: Options) -> FileText:
    if not options.with_images:
        raise UnreadableFile(f"it is an image; {NEEDS_MODEL}")
    image = Image.open(io.BytesIO(data))
    if image.format != "TIFF":
        return FileText(format="image", sections=(Section(text="", image=as_jpeg(image)),))
    limits.check(getattr(image, "n_frames", 1), limits.IMAGES, "scanned pages")
    pages = enumerate(ImageSequence.Iterator(image), 1)
    return FileText(
        format="image", sections=tuple(Section(text="", place=f"page {n}", image=as_jpeg(p)) for n, p in pages)
    )


def as_jpeg(image: Image.Image) -> str:
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    upright.thumbnail((SIDE_PIXELS, SIDE_PIXELS))
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    on_white.convert("RGB").save(saved := io.BytesIO(), "JPEG", quality=85)
    return b64encode(saved.getvalue()).decode()
