"""Keep the converters' chatter off the terminal."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path


@contextmanager
def quietly() -> Iterator[None]:
    """Drop all output, native code's included, unless EDGELEAF_VERBOSE is set. Exceptions pass."""
    if os.environ.get("EDGELEAF_VERBOSE"):
        yield
        return
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    logging_floor = logging.root.manager.disable
    logging.disable()
    try:
        for descriptor in saved:
            os.dup2(_NOWHERE.fileno(), descriptor)
        with redirect_stdout(_NOWHERE), redirect_stderr(_NOWHERE), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging_floor)
        for descriptor, original in saved.items():
            os.dup2(original, descriptor)
            os.close(original)


# Never closed: libraries imported in the block keep hold of the stream that they found.
_NOWHERE = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
