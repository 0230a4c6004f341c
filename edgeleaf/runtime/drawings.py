"""`predict --draw`: a folder of the photos with their boxes."""

import io
import os
import threading
from collections.abc import Iterable, Mapping
from itertools import chain, count
from pathlib import Path

from PIL import Image

from edgeleaf.errors import UsageError
from edgeleaf.files import write_bytes
from edgeleaf.runtime.drawing import draw_boxes
from edgeleaf.runtime.results import Examination

_NAME_BYTES = 200  # of the 255 that file systems allow


class Drawings:
    """Writes NAME.jpg, or NAME-2.jpg and so on where that is taken: it replaces nothing."""

    def __init__(self, folder: Path, sources: Iterable[str | Path], names: Mapping[str, str] | None) -> None:
        for source in sources:
            if folder.resolve().is_relative_to(Path(source).resolve()):
                raise UsageError(
                    f"{folder} is inside {source}, so the drawings would be taken for photos. "
                    "Give --draw a folder outside it."
                )
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"{folder} cannot be made a folder ({error.strerror}). Name another.") from None
        self._folder, self._names, self._turn = folder, names, threading.Lock()

    def add(self, photo: str, examination: Examination) -> None:
        content = io.BytesIO()
        Image.fromarray(draw_boxes(examination, self._names)).save(content, "JPEG", quality=90)
        stem = os.fsencode(Path(photo).stem)[:_NAME_BYTES].decode(errors="ignore")
        stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
        paths = (self._folder / f"{name}.jpg" for name in stems)
        with self._turn:
            write_bytes(next(path for path in paths if not path.exists()), content.getvalue())
