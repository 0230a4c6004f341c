"""What an exported file says about itself."""

import json
from dataclasses import asdict, dataclass, field, fields

from edgeleaf.errors import UsageError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelCard:
    """The content of `edgeleaf.json`."""

    labels: list[str]
    input_size: int
    unsure_threshold: float
    name: str = "student"
    precision: str = "int8"
    display_names: dict[str, dict[str, str]] = field(default_factory=dict)  # language -> label -> name
    resize: str = "area"
    stages: list[str] = field(default_factory=list)  # what must run on a photo before this model
    synthetic: bool = False
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    @classmethod
    def from_json(cls, text: str | bytes, *, source: str = "The model") -> "ModelCard":
        """Read a card, ignoring keys that were added later. `source` names the file in a refusal."""
        try:
            saved = json.loads(text)
            if saved["format_version"] > FORMAT_VERSION:
                raise UsageError(
                    f"{source} has model format {saved['format_version']}, and this edgeleaf reads up to "
                    f"{FORMAT_VERSION}. Upgrade edgeleaf."
                )
            card = cls(**{item.name: saved[item.name] for item in fields(cls) if item.name in saved})
            card._validate()
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{source} has a damaged model card ({error}). Export it again.") from None
        return card

    def _validate(self) -> None:
        for name, names in (("labels", self.labels), ("stages", self.stages)):
            if not isinstance(names, list) or not all(isinstance(item, str) for item in names):
                raise ValueError(f"`{name}` is not a list of names")
        if not self.labels or len(set(self.labels)) < len(self.labels):
            raise ValueError("`labels` is empty or repeats a name")
        if not all(isinstance(name, str) for names in self.display_names.values() for name in names.values()):
            raise ValueError("`display_names` does not hold names")
        if not isinstance(self.input_size, int) or self.input_size < 1:
            raise ValueError("`input_size` is not a number of pixels")
        if not 0 <= self.unsure_threshold <= 1:
            raise ValueError("`unsure_threshold` is not between 0 and 1")
