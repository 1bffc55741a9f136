"""Tests scripts/experiments. CTest gives it the program and the package."""

import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from experiments import synthetic


class Synthetic(unittest.TestCase):
    def test_total_variation_counts_bins(self):
        a = [(0.11, 0.5, 0.5), (0.19, 0.5, 0.5), (0.5, 0.5, 0.95), (0.5, 0.5, 0.95)]
        b = [(0.15, 0.55, 0.59), (0.21, 0.5, 0.5), (0.5, 0.95, 0.5), (0.15, 0.5, 0.5)]
        self.assertEqual(synthetic.total_variation(a, b), 0.5)

    def test_a_cubic_spans_the_unit_interval_and_reads_every_input(self):
        cubic = synthetic.Cubic(3, random.Random(0))
        corners = [cubic((x, y, z)) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
        self.assertEqual(len(set(corners)), 8)
        self.assertTrue(all(0 <= value <= 1 for value in corners))
        along = [cubic((t / 4, t / 5, t / 6)) for t in range(5)]
        fourth_difference = sum(w * y for w, y in zip((1, -4, 6, -4, 1), along, strict=True))
        self.assertAlmostEqual(fourth_difference, 0)


class Command(unittest.TestCase):
    def reproduce(self, *arguments):
        command = [sys.executable, "-B", "-m", "experiments", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    def test_writes_curves_and_tables(self):
        with tempfile.TemporaryDirectory() as folder:
            sizes = ["--seeds", 1, "--steps", 1001, "--draws", 1, "--rows", 30]
            names = "Young Male Eyeglasses Bald Mustache Smiling Wearing_Lipstick"
            names += " Mouth_Slightly_Open Narrow_Eyes"
            Path(folder, "labels.txt").write_text(f"{names}\n{'1 ' * 9}\n{'-1 ' * 9}\n")
            done = self.reproduce("--data", Path(folder, "labels.txt"), "--out", folder, *sizes)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn("reverse_complete_big_causal_graph", done.stdout)
            self.assertEqual(len(Path(folder, "tvd.csv").read_text().splitlines()), 1 + 3 * 2)
            self.assertEqual(len(Path(folder, "synthetic.csv").read_text().splitlines()), 1 + 3 * 4)
            self.assertEqual(
                len(ElementTree.parse(Path(folder, "tvd.svg")).findall("{*}polyline")), 3
            )

    def test_names_missing_data(self):
        done = self.reproduce("--data", "nowhere")
        self.assertEqual(done.returncode, 2)
        self.assertIn("nowhere does not exist", done.stderr)


if __name__ == "__main__":
    unittest.main()
