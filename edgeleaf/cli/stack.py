import shlex

from edgeleaf.cli import options
from edgeleaf.console import note
from edgeleaf.runs import Run


def command(run: options.RunFolder = None) -> None:
    """Weigh the teachers, and score each beside their stack."""
    folder = Run.open(run).path
    from edgeleaf.stacking.stage import print_stack, stack

    print_stack(stack(folder))
    note(f"Wrote {folder / 'stack.json'}. Next: edgeleaf distill {shlex.quote(str(folder))}")
