"""A progress bar for a notebook or a terminal, shown only once a run takes noticeable time."""

from __future__ import annotations

import html
import sys
import time
from typing import Any

_NOTICEABLE_SECONDS = 0.4
_SECONDS_BETWEEN_FRAMES = 0.2
_WIDTH = 30


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Bar:
    """Use it in a `with` statement, at whose end it vanishes."""

    def __init__(self, wanted: bool) -> None:
        self._next_frame = time.monotonic() + _NOTICEABLE_SECONDS if wanted else float("inf")
        self._display: Any = None
        self._line = ""
        self._news = ""

    def __enter__(self) -> Bar:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._display is not None:
            self._display.update({"text/plain": ""}, raw=True)
        if self._line:
            self._write("")

    def watch(self, draws: int, total: int, warmup: int, news: str | None) -> None:
        """Follow a sampler."""
        self._news = news or self._news
        text = f"{draws} of {total} draws" if draws else f"warming up ({warmup} iterations)"
        self.show(draws, total, text)

    def show(self, done: int, total: int, text: str) -> None:
        now = time.monotonic()
        if now < self._next_frame:
            return
        self._next_frame = now + _SECONDS_BETWEEN_FRAMES
        if _in_notebook():
            words = html.escape(f"{text}. {self._news}" if self._news else text)
            bar = f'<progress value="{done}" max="{total}"></progress> {words}'
            bundle = {"text/html": bar, "text/plain": text}
            if self._display is None:
                self._display = sys.modules["IPython"].display.display(
                    bundle, raw=True, display_id=True
                )
            else:
                self._display.update(bundle, raw=True)
        elif sys.stderr is not None and sys.stderr.isatty():
            self._write(f"[{'#' * (_WIDTH * done // max(total, 1)):{_WIDTH}}] {text}")

    def _write(self, line: str) -> None:
        print(f"\r{line:{len(self._line)}}\r", end="", file=sys.stderr, flush=True)
        self._line = line
