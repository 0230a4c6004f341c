import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edgeleaf.console import note


def command(
    data: Annotated[Path, Argument(help="A folder with images/ and masks/, paired by file name.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: segmenters/NAME.")] = None,
) -> None:
    """Train a U²-Net that removes the background, and export it."""
    from edgeleaf.field.segmenter.stage import train_segmenter

    note(f"Wrote {shlex.quote(str(train_segmenter(data, out=out)))}")
