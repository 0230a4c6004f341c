import shlex

from edgeleaf.cli import options
from edgeleaf.console import note


def command(
    data: options.Data,
    out: options.Out = None,
    recipe: options.RecipeName = None,
    settings: options.Settings = None,
    label_map: options.LabelMap = None,
) -> None:
    """Train the ensemble of teachers, with out-of-fold predictions."""
    from edgeleaf.recipes import parse_changes
    from edgeleaf.training.stage import train

    run = train(data, out=out, recipe=recipe, settings=parse_changes(settings or []), label_map=label_map)
    note(f"Wrote {run.path / 'teachers'}. Next: edgeleaf stack {shlex.quote(str(run.path))}")
