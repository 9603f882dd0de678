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
            raise InputError(describe_fault(error.errors()[0])) from None


class Options(Checked):
    """Named settings, where an unknown name is a mistake."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_slips(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            fields = cls.model_fields
            for name, value in values.items():
                if name not in fields:
                    raise unknown("option", name, fields)
                if isinstance(value, bool) and fields[name].annotation in (int, float):
                    raise InputError(f"{name} is {value}; it should be a number")
        return values

    @classmethod
    def take_from(cls, values: Mapping[str, Any], *others: type["Options"]) -> tuple[Self, dict[str, Any]]:
        """Parse these options out of a mix, and return the rest, which must be among `others`."""
        known = [*cls.model_fields, *(name for kind in others for name in kind.model_fields)]
        for name in values:
            if name not in known:
                raise unknown("option", name, known)
        own = {name: value for name, value in values.items() if name in cls.model_fields}
        return cls.parse(own), {name: value for name, value in values.items() if name not in own}

    def given(self) -> dict[str, Any]:
        """The options that were set, as opposed to left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def describe_fault(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}" if place else str(fault["ctx"]["error"])
    if fault["type"] == "missing":
        return f"{place} is missing"
    reason = fault["msg"].replace("Input should", "it should")
    return f"{place or 'the input'} is {reprlib.repr(fault['input'])}; {reason[0].lower()}{reason[1:]}"
