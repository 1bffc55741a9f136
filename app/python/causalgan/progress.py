"""Shows the program's progress, in a terminal or in a notebook."""

import html
import sys
import time
from typing import Any

from tqdm import tqdm

_DELAY = 1.0


class Bar:
    """A progress bar for each stage of a command. Work that ends within a second shows none.

    The program words the pace itself, because a private run must not show any time.
    """

    def __init__(self) -> None:
        self._stage = ""
        self._start = 0.0
        self._line: tqdm[Any] | None = None
        self._display: Any = None

    def show(self, event: dict[str, Any]) -> None:
        if self._stage != event["of"]:
            self.close()
            self._stage, self._start = event["of"], time.monotonic()
        if time.monotonic() < self._start + _DELAY:
            return
        ipython = sys.modules.get("IPython")
        if ipython is not None and hasattr(ipython.get_ipython(), "kernel"):
            self._show_in_notebook(event)
            return
        if self._line is None:
            layout = "{desc}: {percentage:3.0f}%|{bar:20}| {n_fmt}/{total_fmt}{postfix}"
            self._line = tqdm(desc=self._stage, total=event["total"], bar_format=layout)
        self._line.set_postfix_str(event["text"], refresh=False)
        self._line.update(event["done"] - self._line.n)

    def close(self) -> None:
        if self._line is not None:
            self._line.close()
        self._line = self._display = None

    def _show_in_notebook(self, event: dict[str, Any]) -> None:
        """Updates one output, because a saved notebook would keep every line of a text bar."""
        text = f"{self._stage}: {event['done']}/{event['total']}  {event['text']}"
        bar = f'<progress value="{event["done"]}" max="{event["total"]}"></progress>'
        forms = {"text/plain": text, "text/html": f"{bar} {html.escape(text)}"}
        if self._display is None:
            self._display = sys.modules["IPython.display"].display(forms, raw=True, display_id=True)
        else:
            self._display.update(forms, raw=True)
