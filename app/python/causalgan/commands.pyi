# scripts/stubs writes this file from commands.py and the program's flags, so do not edit it.
# fmt: off
# ruff: noqa
from typing import Literal
from .options import Number, Repeated, Switch, Text
import pandas as pd
from .results import Result
from .samples import Pixels
def demo(count: Number=2000, *, first: Number=None, do: Repeated=None, threads: Number=None,
    config: Text=None, progress: Switch=None) -> tuple[pd.DataFrame, Pixels]: ...
def privacy(*, sample_rate: Number=None, delta: Number=None, noise: Number=None,
    steps: Number=None, epsilon: Number=None, accountant: Literal['prv', 'rdp'] | None=None,
    threads: Number=None, config: Text=None, progress: Switch=None) -> Result: ...
def doctor(*, devices: Text=None, seconds: Number=None, threads: Number=None, config: Text=None,
    progress: Switch=None) -> Result: ...
