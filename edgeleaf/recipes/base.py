"""What all groups of settings share."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def optional(default: Any, **limits: Any) -> Any:
    """A setting that a saved recipe lists only when it is changed. Finished work is fingerprinted by the
    saved recipe, so a release that adds such a setting leaves that work up to date."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)
