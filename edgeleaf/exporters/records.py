"""`exports.json`: how each exported file was made and how it scored. Nothing here imports torch."""

import hashlib
import json
from pathlib import Path
from typing import Any

from edgeleaf.files import replacing, write_json
from edgeleaf.runs import Run
from edgeleaf.runtime.backends import parts


def read_records(run: Run) -> dict[str, dict[str, Any]]:
    """File name -> record. If the list is lost or damaged, every file counts as not exported."""
    try:
        return json.loads((run.path / "exports.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def current_exports(run: Run) -> list[Path]:
    """The exported files that come from the run's present models, unchanged since their check."""
    current = []
    for name, record in read_records(run).items():
        path = run.path / "export" / name
        if run.is_current(f"export/{name}", record["inputs"]) and _digests(path) == record["sha256"]:
            current.append(path)
    return current


def publish(run: Run, checked: Path, inputs: str, record: dict[str, Any]) -> Path:
    """Move a checked file into `export/`, and record it."""
    path = run.path / "export" / checked.name
    path.parent.mkdir(exist_ok=True)
    run.forget("bench")
    move_model(checked, path)
    size = sum(part.stat().st_size for part in parts(path))
    record = record | {"size_kb": size / 1024, "inputs": inputs, "sha256": _digests(path)}
    write_json(run.path / "exports.json", read_records(run) | {path.name: record})
    run.finish(f"export/{path.name}", inputs)
    return path


def move_model(checked: Path, path: Path) -> None:
    if len(parts(path)) > 1:
        # A crash from here on leaves no .xml, rather than one with the wrong .bin.
        path.unlink(missing_ok=True)
    for source, destination in zip(parts(checked), parts(path), strict=True):
        with replacing(destination) as partial:
            source.replace(partial)


def _digests(path: Path) -> dict[str, str]:
    return {
        part.name: hashlib.sha256(part.read_bytes()).hexdigest() for part in parts(path) if part.is_file()
    }
