"""Trains causal GANs, and answers what is observed, what an action would cause, and what would
have been.

    run = causalgan.train([("rain", "wet grass")], labels, images=pixels)
    run.query({"rain": True}, do={"wet grass": True}).interval
    run.sample(8, do={"wet grass": True}, images=True).images

The work is done by the `causalgan` program in a separate process, so this package loads no
LibTorch and can be used beside any version of PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import CausalGanWarning, Error, InputError, RunError
from .program import program_output

if TYPE_CHECKING:
    from . import graph
    from .answers import Answer, Estimate
    from .audits import Audit
    from .commands import demo, doctor, privacy
    from .explorer import Explorer
    from .results import Evaluation, Result
    from .run import Run, load, pretrain, train
    from .samples import Counterfactuals, Samples

    __version__: str
else:
    # The modules are imported on first use, so that the command line need not wait for pandas.
    _HOMES = {
        "Answer": "answers",
        "Estimate": "answers",
        "Audit": "audits",
        "Explorer": "explorer",
        "demo": "commands",
        "doctor": "commands",
        "privacy": "commands",
        "Evaluation": "results",
        "Result": "results",
        "Run": "run",
        "load": "run",
        "pretrain": "run",
        "train": "run",
        "Counterfactuals": "samples",
        "Samples": "samples",
    }

    def __getattr__(name: str) -> object:
        if name == "__version__":
            # The program has it from CMakeLists.txt, however the package was installed.
            return program_output("--version").split()[1]
        if name == "graph":
            return import_module(".graph", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'causalgan' has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Answer",
    "Audit",
    "CausalGanWarning",
    "Counterfactuals",
    "Error",
    "Estimate",
    "Evaluation",
    "Explorer",
    "InputError",
    "Result",
    "Run",
    "RunError",
    "Samples",
    "demo",
    "doctor",
    "graph",
    "load",
    "pretrain",
    "privacy",
    "train",
]
