"""What all groups of settings share."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

_OPTIONAL = object()


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_serializer(mode="wrap")
    def _without_unchanged_options(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        return {
            name: value
            for name, value in dump(self).items()
            if _OPTIONAL not in fields[name].metadata or value != fields[name].default
        }


def optional(default: Any, **limits: Any) -> Any:
    """A setting that a saved recipe lists only when it is changed. Finished work is fingerprinted by the
    saved recipe, so a release that adds such a setting leaves that work up to date."""
    field = Field(default=default, **limits)
    field.metadata.append(_OPTIONAL)
    return field
