"""scripts/bench, without its peers. Nothing here asserts a time."""

import json
import os
import subprocess
import sys
import unittest

from speed.report import add_ratios


def bench(*arguments):
    command = [sys.executable, "-B", "-m", "speed", "--program", os.environ["CAUSALGAN_BENCH"]]
    quick = ["--rounds", "2", "--seconds", "0.001"]
    return subprocess.run([*command, *quick, *arguments], capture_output=True, text=True)


class Bench(unittest.TestCase):
    def test_ratios_compare_the_same_round(self):
        results = {
            "sgemm": {"only": {"rounds": [1], "seconds": 1, "operations": 10e9}},
            "CausalGAN": {
                "causalgan": {"rounds": [1, 2, 10], "seconds": 2, "operations": 16e9},
                "peer": {"rounds": [3, 8, 5], "seconds": 5},
            },
        }
        add_ratios(results)
        ours, peer = results["CausalGAN"].values()
        self.assertEqual((ours["ratio"], peer["ratio"]), (1, 3))
        self.assertEqual(peer["spread"], (6.5 - 4) / 5)
        self.assertEqual((ours["sgemm_share"], peer["sgemm_share"]), (0.8, 0.32))

    def test_a_missing_peer_is_named_and_the_rest_is_timed(self):
        done = bench("paper", "--json", "--python", "no-such-python")
        self.assertEqual(done.returncode, 0, done.stderr)
        answer = json.loads(done.stdout)
        self.assertEqual(len(answer["results"]["paper controller"]["causalgan"]["rounds"]), 2)
        self.assertIn("no-such-python", answer["left_out"]["paper controller, torch.compile"])
        self.assertRegex(bench("paper", "--no-peers").stdout, r"causalgan +[0-9.]+ +\d+% +1.00")

    def test_bad_input_is_refused_with_its_cause(self):
        for arguments, cause in (
            (["contoller"], 'no contest has "contoller"'),
            (["--rounds", "0"], "a positive number"),
            (["sgemm", "--device", "cuda:99"], "cuda:99"),
            (["packing"], "--jpegs"),
            (["packing", "--jpegs", "nowhere"], "nowhere"),
        ):
            done = bench(*arguments)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(cause, done.stderr.splitlines()[-1])


if __name__ == "__main__":
    unittest.main()
