"""Checks a machine's GPUs in under 8 minutes, and writes one HTML report with pictures.

It runs a short training run, `doctor` and the benchmarks. Without a GPU, it rehearses all of that
on the CPU. It exits with 1 if a part fails.
"""

import argparse
import base64
import html
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

MOST_SECONDS = 470


def echo(stream: IO[str]) -> str:
    """Shows each line as it comes, and returns them all."""
    lines = []
    for line in stream:
        print(line, end="", file=sys.stderr, flush=True)
        lines.append(line)
    return "".join(lines)


class Report:
    def __init__(self, path: Path) -> None:
        self.path, self.start = path, time.monotonic()
        self.verdicts: list[str] = []
        self.sections: list[str] = []
        self.has_failed = False

    def run(self, title: str, command: list[str], seconds: float, needed: bool = True) -> str:
        """Runs a part for at most that long, adds its output, and returns its standard output."""
        print(f"gpu-check: {title}", file=sys.stderr)
        begin = time.monotonic()
        limit = max(min(seconds, self.start + MOST_SECONDS - begin), 0.1)
        with (
            subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            ) as child,
            ThreadPoolExecutor() as readers,
        ):
            streams = [readers.submit(echo, stream) for stream in (child.stdout, child.stderr)]
            try:
                verdict = "passed" if child.wait(limit) == 0 else f"FAILED ({child.returncode})"
            except (subprocess.TimeoutExpired, KeyboardInterrupt) as error:
                os.killpg(child.pid, signal.SIGKILL)
                if isinstance(error, KeyboardInterrupt):
                    raise
                verdict = "FAILED, out of time" if needed else "left out for lack of time"
            output, log = (stream.result() for stream in streams)
        self.has_failed |= verdict.startswith("FAILED")
        self.verdicts.append(f"{title}: {verdict}, after {time.monotonic() - begin:.0f} s")
        text = html.escape(f"$ {' '.join(command)}\n{log}{output}")
        self.add(f"<h2>{html.escape(title)}</h2><pre>{text}</pre>")
        return output

    def show(self, caption: str, picture: Path) -> None:
        if picture.exists():
            data = base64.b64encode(picture.read_bytes()).decode()
            self.add(f'<p>{caption}</p><img alt="{caption}" src="data:image/png;base64,{data}">')

    def add(self, section: str) -> None:
        """Saves the report each time, so that a machine that hangs still leaves one."""
        self.sections.append(section)
        verdicts = "".join(f"<li>{html.escape(verdict)}" for verdict in self.verdicts)
        head = '<!doctype html><meta charset="utf-8"><title>causalgan gpu-check</title>'
        style = "<style>body{font-family:sans-serif}img{max-width:100%}"
        style += "pre{max-height:32em;overflow:auto}</style>"
        body = f"<h1>causalgan gpu-check</h1><ul>{verdicts}</ul>{''.join(self.sections)}"
        self.path.write_text(head + style + body, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("gpu-check", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("gpu-check.html"), help="the report")
    parser.add_argument("--data", default="demo", help="the dataset to train on (default: demo)")
    parser.add_argument("--graph", default="big_causal_graph", help="its graph")
    parser.add_argument("--python", default=sys.executable, help="one with torch and safetensors")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    program, report = str(flags.programs / "causalgan"), Report(flags.out)
    try:
        flags.out.parent.mkdir(parents=True, exist_ok=True)
        report.add("")
    except OSError as error:
        parser.error(f"cannot write {flags.out}: {error.strerror}")

    with tempfile.TemporaryDirectory() as scratch:
        run, edits = Path(scratch, "run"), Path(scratch, "edits")
        data = ["--data", flags.data, "--graph", flags.graph, "--cache-dir", f"{scratch}/packs"]
        training = [program, "train", *data, "--editor", "--out", str(run)]
        plan = report.run("the plan", [*training, "--dry-run", "--json"], 60)
        device = json.loads(plan)["stages"]["image"]["devices"][0] if plan else "cpu"
        if device == "cpu":
            report.verdicts.insert(0, "NO GPU WAS USED, so this is only a rehearsal on the CPU")
        report.run("training", [*training, "--plan-minutes", "1.5", "--minutes", "2"], 170)
        report.show("An observation beside an action", run / "samples/do_vs_given.png")
        if (run / "editor.safetensors").exists():
            node = json.loads(plan)["nodes"][0]
            action = f"{node['name']}={node['levels'][-1] if 'levels' in node else node['mean']}"
            editing = ["--do", action, "--data", flags.data, "-n", "18", "--out", str(edits)]
            report.run("editing", [program, "counterfactual", str(run), *editing], 30)
            report.show("Edits of real pictures", edits / "sheet.png")

    report.run("doctor", [program, "doctor", "--seconds", "0"], 120)
    bench = [sys.executable, "-B", "-m", "speed", "--program", f"{program}_bench"]
    bench += ["--device", device, "--python", flags.python, "--rounds", "5", "--seconds", "0.3"]
    scaling = "scaling modulated" if device == "cpu" else "scaling"
    report.run("benchmarks", [*bench, "default model", scaling, "--without", "compile"], 120)
    # Compiling can take minutes, so it comes last and gets the time that is left.
    compiled = [*bench, "default model", "--without", "eager", "--without", "bf16"]
    report.run("the benchmark against torch.compile", compiled, MOST_SECONDS, needed=False)
    print("\n".join([*report.verdicts, f"The report is {flags.out}"]))
    sys.exit(report.has_failed)


main()
