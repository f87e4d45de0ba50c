"""What the command prints on standard error, as Python warnings."""

import sys
import warnings
from collections.abc import Iterable

from ._native import printable


class DataWarning(UserWarning):
    """The data may not be what was meant, such as one label spelt in two ways."""


class PriorWarning(UserWarning):
    """A prior conflicts with the data, or says more about an estimate than they do."""


class SamplingWarning(UserWarning):
    """The draws, or a figure made from them, should not be trusted as they are."""


def warn(messages: Iterable[str], category: type[Warning]) -> None:
    """Issue each message as coming from the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(printable(message), category, stacklevel=level)


def relay(found: Iterable[tuple[bool, str]]) -> None:
    """Issue the library's warnings, each in its class."""
    for is_about_data, message in found:
        warn([message], DataWarning if is_about_data else SamplingWarning)
