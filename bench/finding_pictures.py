"""Times how long the program takes to find pictures in nested folders, for two sizes of dataset.

Needs only Python's standard library. The files are empty, so `data pack` is stopped by a cache that
cannot be written, just after it has found them all.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from label_quality import PROGRAM


def seconds_to_find(count):
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        rows = ["id,label"]
        for i in range(count):
            study = data / f"part{i % 7}/patient{i // 4}/study{i % 2}"
            study.mkdir(parents=True, exist_ok=True)
            (study / f"scan{i}.png").touch()
            rows.append(f"scan{i},{i % 2}")
        (data / "table.csv").write_text("\n".join(rows))
        command = [PROGRAM, "data", "pack", data, "--cache-dir", data / "table.csv/cache"]
        times = []
        for _ in range(3):
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, text=True)
            times.append(time.perf_counter() - start)
            assert f"packing {count:,} images" in done.stderr, done.stderr
            assert "not taken" not in done.stderr, done.stderr
        return min(times)


if __name__ == "__main__":
    few, many = seconds_to_find(20_000), seconds_to_find(200_000)
    print(f"20,000 pictures: {few:.2f} s; 200,000: {many:.2f} s; ratio {many / few:.1f}")
