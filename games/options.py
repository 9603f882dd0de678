"""Checked, immutable options, with one-line errors."""

import reprlib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from games.errors import InputError, unknown

ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Checked(BaseModel):
    """Data from outside. `parse` reports its first fault as an `InputError`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_describe(error.errors()[0])) from None


class Options(Checked):
    """Named settings, where an unknown name is a mistake."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for name in values:
                if name not in cls.model_fields:
                    raise unknown("option", name, cls.model_fields)
        return values

    def given(self) -> dict[str, Any]:
        """The options that were set, as opposed to left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}" if place else str(fault["ctx"]["error"])
    if fault["type"] == "missing":
        return f"{place} is missing"
    reason = fault["msg"].replace("Input should", "it should")
    return f"{place or 'the input'} is {reprlib.repr(fault['input'])}; {reason[0].lower()}{reason[1:]}"
