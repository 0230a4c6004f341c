"""The user's own advice for each class. A run keeps it in `advice.json`, and every export carries it."""

import json
import re
from pathlib import Path

from edgeleaf.console import note
from edgeleaf.data.listing import own_label, printable
from edgeleaf.data.sheets import read_sheet
from edgeleaf.errors import UsageError
from edgeleaf.files import write_json
from edgeleaf.runs import Run

MAX_FILE_KB = 512  # so that the card, with its escapes, stays within the 4 MB that the app reads
_LABEL, _ADVICE = frozenset({"label", "class"}), frozenset({"advice"})


def read_advice(path: Path, labels: list[str]) -> dict[str, str]:
    """Label -> text, in the order of `labels`, from a table with the columns `label` and `advice`."""
    if not path.is_file():
        raise UsageError(f"There is no advice file at {path}. Name a CSV with the columns label and advice.")
    if path.stat().st_size > MAX_FILE_KB * 1024:
        raise UsageError(f"{path} is over the limit of {MAX_FILE_KB} KB for advice. Shorten it.")
    sheet = read_sheet(path, lambda names: bool(names & _LABEL and names & _ADVICE), "label and advice")
    if len(sheet.columns(_LABEL | _ADVICE)) > 2:
        raise UsageError(f"{path} has more than one column of labels or of advice. Keep one of each.")
    names, texts = (sheet.cells(sheet.columns(heading)[0]) for heading in (_LABEL, _ADVICE))
    advice: dict[str, str] = {}
    for line, name, text in zip(sheet.lines, names, texts, strict=True):
        if (label := own_label(name, labels)) is None:
            raise UsageError(
                f"{path}, line {line}: the model has no class {name!r}. "
                f"Its classes are {printable(', '.join(labels))}."
            )
        if label in advice:
            raise UsageError(f"{path}, line {line}: {name!r} has a row already. Join the two.")
        advice[label] = re.sub(r"\r\n?", "\n", text)
    return {label: advice[label] for label in labels if advice.get(label)}


def remember_advice(run: Run, advice: dict[str, str]) -> None:
    run.forget("export", "bench")  # files with other advice must not pass for current
    write_json(run.path / "advice.json", advice)


def run_advice(run: Run) -> dict[str, str]:
    """What the run remembers, less any class that it has since lost."""
    path = run.path / "advice.json"
    try:
        saved = json.loads(path.read_bytes())
        advice = {label: text.strip() for label, text in saved.items() if label in run.manifest.labels}
    except FileNotFoundError:
        return {}
    except (ValueError, AttributeError):
        raise UsageError(f"{path} is damaged. Delete it, and export with --advice FILE again.") from None
    if lost := sorted(saved.keys() - advice.keys()):
        note(f"Left out the advice for {printable(', '.join(lost))}: the run has no such class any more.")
    return advice
