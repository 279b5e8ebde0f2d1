"""The base class of all configuration sections, and the types that their settings share."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    create_model,
    model_validator,
)

T = TypeVar("T")
S = TypeVar("S", bound="Section")


class Section(BaseModel):
    """A group of settings. The docstring of each field is its help in `nmt settings`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    operational: ClassVar[frozenset[str]] = frozenset()
    """Settings that affect how a job runs, but not its result. They stay out of cache keys."""
    references: ClassVar[frozenset[str]] = frozenset()
    """Settings whose values are names of corpora or models. The names stay out of cache keys, which
    depend on the named corpora and models themselves."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = cls.model_fields
        return {key: value for key, value in given.items() if value is not None or key not in known}

    def unused(self) -> dict[str, str]:
        """The settings that have no effect with this section's other values, each with the reason.

        The reason completes the sentence "`name` has no effect …". It is an error to change such a
        setting from its default.
        """
        return {}

    @model_validator(mode="after")
    def _refuse_unused(self) -> Self:
        for name, cause in self.unused().items():
            default = type(self).model_fields[name].get_default(call_default_factory=True)
            if getattr(self, name) != default:
                raise ValueError(f"`{name}` has no effect {cause}. Remove it, or set it to null")
        return self

    def effective(self) -> dict[str, Any]:
        """The settings that a result depends on: all but the operational and the unused ones."""
        idle = {*self.operational, *self.unused()}
        return {name: value for name, value in self if name not in idle}

    def identity(self) -> dict[str, Any]:
        """The part of this section that goes into a job's cache key.

        Values of None are left out. A new setting therefore keeps existing keys valid, as long as
        None selects the old behaviour.
        """
        settings = self.effective().items()
        return {k: _identity(v) for k, v in settings if v is not None and k not in self.references}


def _identity(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_identity, value)]
    return value.identity() if isinstance(value, Section) else value


def sections_in(annotation: Any) -> Iterator[type[Section]]:
    """The section classes within a type annotation, such as `Corpus` in `dict[Name, Corpus]`."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)


def with_settings_of(parts: Iterable[type[Section]]) -> Callable[[type[S]], type[S]]:
    """A class decorator that adds the fields of `parts` to a section, without their validators."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for part in parts
        for name, field in part.model_fields.items()
    }
    return lambda cls: create_model(
        cls.__name__, __base__=cls, __module__=cls.__module__, __doc__=cls.__doc__, **fields
    )


def _check_name(name: str) -> str:
    if len(name) > 64 or not re.fullmatch(r"\w+([.-]\w+)*", name):
        raise ValueError(
            f"{name!r} is not safe as a name. Use up to 64 letters, digits and underscores, "
            "with single dots or hyphens between them"
        )
    return name


AUTO = BeforeValidator(lambda value: None if value == "auto" else value)

Auto = Annotated[T | None, AUTO]
"""A setting that may be `auto`, which is stored as None. A stage then chooses the value."""

Switched = Annotated[
    T | None, BeforeValidator(lambda v: {"true": {}, "false": None}.get(str(v).lower(), v))
]
"""A section that is off (None) unless it is given. `true` turns it on with its defaults."""

OneOrMore = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]
Name = Annotated[str, AfterValidator(_check_name)]
Count = Annotated[int, Field(gt=0)]
Shards = Annotated[int, Field(ge=1, le=1000)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(gt=0, lt=1)]
Probability = Annotated[float, Field(ge=0, lt=1)]
