"""Decodes, crops and shrinks JPEG files with Pillow, into one file."""

import os
from pathlib import Path

import PIL
from PIL import Image, ImageChops, ImageStat

CROP, SIZE = 108, 64


class Packer:
    def __init__(self, flags):
        self.files = sorted(Path(flags.jpegs).rglob("*.jpg"))
        self.theirs, self.ours = Path(flags.trace, "pillow"), Path(flags.trace, "pixels")

    def facts(self):
        """The filters differ: Pillow's box takes a source pixel whole or not at all."""
        self.run()
        shape = (SIZE * 3, SIZE * len(self.files))
        both = [Image.frombytes("L", shape, path.read_bytes()) for path in (self.ours, self.theirs)]
        error = ImageStat.Stat(ImageChops.difference(*both)).mean[0] / 255
        return {"version": f"Pillow {PIL.__version__}", "error": error, "tolerance": 0.01}

    def reset(self):
        pass

    def run(self):
        with self.theirs.open("wb") as pack:
            for path in self.files:
                with Image.open(path, formats=["JPEG"]) as image:
                    left, top = (image.width - CROP) // 2, (image.height - CROP) // 2
                    box = (left, top, left + CROP, top + CROP)
                    pack.write(image.resize((SIZE, SIZE), Image.Resampling.BOX, box).tobytes())
            os.fsync(pack)
        return len(self.files)


make = Packer
