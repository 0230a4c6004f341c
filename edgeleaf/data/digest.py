"""The name of a file's content."""

import hashlib
from pathlib import Path

from edgeleaf.errors import UnreadablePhoto

DIGEST_LENGTH = 32


def digest_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]
    except OSError as error:
        raise UnreadablePhoto(str(error.strerror).lower()) from None
