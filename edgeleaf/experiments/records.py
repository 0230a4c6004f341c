"""What an earlier go at an experiment left behind."""

import json
from pathlib import Path
from typing import Any

from edgeleaf.errors import UsageError


def saved(path: Path, missing: Any) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return missing
    except ValueError as error:
        raise UsageError(
            f"{path} is damaged ({error}). Restore it, or name a new folder with --out."
        ) from None
