"""The commands that need neither a run nor a graph."""

from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from .options import Number, make_request, takes_flags_of
from .results import Result
from .samples import Pixels
from .server import Server, shared


@takes_flags_of("data demo")
def demo(count: Number = 2000, **options: Any) -> tuple[pd.DataFrame, Pixels]:
    """Returns labels and images of the demo's cartoon faces, which follow big_causal_graph."""
    with shared.scratch() as scratch:
        shared.run(make_request("data demo", options, folder=scratch, count=count))
        labels = pd.read_csv(scratch / "metadata.csv")
        return labels, np.stack(
            [np.asarray(Image.open(scratch / x)) for x in labels.pop("file_name")]
        )


@takes_flags_of("privacy")
def privacy(**options: Any) -> Result:
    """Computes DP-SGD's epsilon, noise or steps from the other two."""
    return Result(shared.run(make_request("privacy", options)).json())


@takes_flags_of("doctor")
def doctor(**options: Any) -> Result:
    """Checks that training works on this machine's devices."""
    # A process of its own gives the devices' memory back when it ends.
    return Result(Server().run(make_request("doctor", options)).json())
