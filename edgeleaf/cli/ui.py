"""`edgeleaf ui`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    target: Annotated[
        Path | None,
        Argument(metavar="[RUN|MODEL]", help="A run or an exported file. Default: the newest run."),
    ] = None,
    locator: Annotated[Path | None, Option(metavar="FILE", help="Finds the leaves in a photo.")] = None,
    segmenter: Annotated[
        Path | None, Option(metavar="FILE", help="Outlines the leaf, to measure the attention on it.")
    ] = None,
    lesions: Annotated[Path | None, Option(metavar="FILE", help="Draws boxes around lesions.")] = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: 8501, or a free one if that is taken.")
    ] = None,
) -> None:
    """Try a model on your own photos, in a web page that only this computer can open."""
    from edgeleaf.ui.launch import Choices, serve

    serve(Choices(target, locator, segmenter, lesions), port)
