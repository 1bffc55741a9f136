"""Writes the Parquet files beside it, in Hugging Face's layout. It needs pyarrow."""

import datetime
import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

FEATURES = {
    "image": {"_type": "Image"},
    "label": {"_type": "ClassLabel", "names": ["cat", "dog"]},
}


def row(number):
    """The picture has the shade 10 * number, apart from a white corner."""
    image, png = Image.new("L", (16, 16), 10 * number), io.BytesIO()
    image.putpixel((0, 0), 255)
    image.save(png, "PNG")
    return {
        "image": {"bytes": png.getvalue(), "path": f"{number}.png"},
        "label": number % 2,
        "pet": {"weight": number / 4 if number != 1 else None},
        "tags": ["a", "b"][: number % 3],
        "seen": datetime.date(2020, 1, 1 + number),
    }


for name, numbers in {
    "train-00000-of-00002": range(6),
    "train-00001-of-00002": range(6, 12),
    "test-00000-of-00001": range(12, 16),
}.items():
    table = pa.Table.from_pylist([row(number) for number in numbers])
    note = {"huggingface": json.dumps({"info": {"features": FEATURES}})}
    path = Path(__file__).with_name(f"{name}.parquet")
    pq.write_table(table.replace_schema_metadata(note), path, row_group_size=4)
