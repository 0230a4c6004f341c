"""What an exported file says about itself."""

from dataclasses import dataclass, field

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
