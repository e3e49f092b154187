"""Validating requests and profiles with pydantic, and saying what is wrong in jobgate's own terms."""

import difflib
import re
from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from core.codes import InputCode
from core.errors import Code, Malformed, Problem

LARGEST = 2**31 - 1
MAX_PROBLEMS = 100
MAX_ENTRIES = 10_000  # of a list or an object whose field sets no limit

Model = TypeVar("Model", bound=BaseModel)


class BadValue(ValueError):
    """What a validator or parser raises. Its caller knows the field or the line."""

    def __init__(self, detail: str, fix: str, code: Code = InputCode.INVALID_VALUE) -> None:
        super().__init__(detail)
        self.detail = detail
        self.fix = fix
        self.code = code

    def at(self, field: str | None = None, line: int | None = None) -> Problem:
        return Problem(self.code, self.detail, self.fix, field, line)


def quote_value(value: object) -> str:
    """Quote a user's value for a message, shortened and without control characters."""
    text = repr(value) if isinstance(value, str | int | float) else f"this {type(value).__name__}"
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.5) -> str | None:
    """Return the known name that `word` most likely stands for."""
    names = {name.lower(): name for name in known}
    word = word[:80].lower()
    longer = [name for name in names if len(word) > 2 and name.startswith(word)]
    matches = difflib.get_close_matches(word, longer or names, n=1, cutoff=0 if longer else cutoff)
    return names[matches[0]] if matches else None


def check_text(value: str) -> str:
    if "\0" in value:
        raise BadValue("The text holds a NUL byte.", "Remove it; if this is a file, save it as UTF-8.")
    if re.search("[\ud800-\udfff]", value):
        raise BadValue("The text is not valid Unicode.", "Send it as UTF-8.")
    return value


def _line(value: str) -> str:
    if found := re.search("[\x01-\x1f\x7f-\x9f\u2028\u2029]", check_text(value)):
        raise BadValue(f"The text holds the control character {quote_value(found[0])}.", "Write it as one plain line.")
    return value


Text = Annotated[str, AfterValidator(check_text)]
Line = Annotated[str, AfterValidator(_line)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_line)]


class StrictModel(BaseModel):
    """Refuses unknown fields, booleans for numbers or the reverse, and numbers too large for a database column."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_unreported_fields(cls, given: Any) -> Any:
        """Keep only as many unknown fields as are reported, since pydantic would make an error of each."""
        if not isinstance(given, dict) or len(given) <= MAX_PROBLEMS:
            return given
        known = cls.model_fields
        unknown = islice((name for name in given if name not in known), MAX_PROBLEMS)
        return {name: given[name] for name in (*known, *unknown) if name in given}

    @field_validator("*", mode="wrap")
    @classmethod
    def _check_field(cls, given: Any, handler: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        if isinstance(given, list | dict) and len(given) > MAX_PROBLEMS:  # pydantic may check each entry first
            rules = cls.model_fields[str(info.field_name)].metadata
            most = next((rule.max_length for rule in rules if hasattr(rule, "max_length")), MAX_ENTRIES)
            if len(given) > most:
                raise BadValue("There are too many entries.", f"Give at most {most}.")
        value = handler(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise BadValue(f"{str(given).lower()} is not a number.", "Give a whole number, such as 1.")
        if isinstance(value, bool) and not isinstance(given, bool):
            raise BadValue(f"{quote_value(given)} is neither true nor false.", "Give true or false, without quotes.")
        if isinstance(value, int) and abs(value) > LARGEST:
            raise BadValue("The number is too large.", f"Give at most {LARGEST}.")
        return value


def unless_enough_problems(given: object, handler: ValidatorFunctionWrapHandler, info: ValidationInfo) -> object:
    """Validate a list's item, unless earlier items have already given all the problems that will be reported."""
    found = info.context or {"problems": 0}
    if found["problems"] >= MAX_PROBLEMS:
        return None
    try:
        return handler(given)
    except ValidationError as failure:
        found["problems"] += failure.error_count()
        raise


def validate(model: type[Model], data: object) -> Model:
    """Raise Malformed with a problem for each fault, up to MAX_PROBLEMS."""
    try:
        return model.model_validate(data, context={"problems": 0})
    except ValidationError as failure:
        errors = failure.errors(include_url=False)[:MAX_PROBLEMS]
        raise Malformed(*(_problem(model, error) for error in errors)) from None


# pydantic's error types, with the fault and the fix as patterns over the error's context.
_WORDING = {
    "greater_than": ("{value} is too small.", "Give more than {gt}."),
    "greater_than_equal": ("{value} is too small.", "Give at least {ge}."),
    "less_than": ("{value} is too large.", "Give less than {lt}."),
    "less_than_equal": ("{value} is too large.", "Give at most {le}."),
    "string_too_short": ("The text is too short.", "Give {min_length} or more characters."),
    "string_too_long": ("The text is too long.", "Give at most {max_length} characters."),
    "string_pattern_mismatch": ("{value} does not have the right form.", "Give text that matches {pattern}."),
    "string_unicode": ("The text is not valid Unicode.", "Send it as UTF-8."),
    "too_short": ("There are too few entries.", "Give at least {min_length}."),
    "too_long": ("There are too many entries.", "Give at most {max_length}."),
    "literal_error": ("{value} is not one of the choices.", "Give {expected}."),
    "enum": ("{value} is not one of the choices.", "Give {expected}."),
    "string": ("{value} is not text.", "Give text, in quotes."),
    "int": ("{value} is not a whole number.", "Give a whole number, such as 1."),
    "float": ("{value} is not a number.", "Give a number."),
    "bool": ("{value} is neither true nor false.", "Give true or false, without quotes."),
    "list": ("{value} is not a list.", "Give a list: [...]."),
    "dict": ("{value} is not an object.", "Give names and values: {{...}}."),
    "model": ("{value} is not an object.", "Give names and values: {{...}}."),
    "uuid": ("{value} is not an id.", "Give the id as the gateway returned it."),
}


def _problem(model: type[BaseModel], error: ErrorDetails) -> Problem:
    path = [part for part in error["loc"] if part != "[key]"]
    field = ".".join(repr(part)[1:-1][:80] if isinstance(part, str) else str(part) for part in path) or None
    kind = error["type"]
    context = error.get("ctx", {})
    if isinstance(context.get("error"), BadValue):
        return BadValue.at(context["error"], field)
    if kind == "missing":
        return Problem(InputCode.MISSING_FIELD, "This field is required.", f"Add `{path[-1]}`.", field)
    if kind == "extra_forbidden":
        detail = f"There is no field {quote_value(path[-1])}."
        return Problem(InputCode.UNKNOWN_FIELD, detail, _known_field(model, path), field)
    if kind in ("too_short", "too_long") and isinstance(error["input"], str):
        kind = f"string_{kind}"
    if wording := _WORDING.get(kind) or _WORDING.get(kind.split("_")[0]):
        detail, fix = (text.format_map({**context, "value": quote_value(error["input"])}) for text in wording)
        return Problem(InputCode.INVALID_VALUE, detail[0].upper() + detail[1:], fix, field)
    detail = error["msg"].removeprefix("Value error, ").rstrip(".")
    return Problem(InputCode.INVALID_VALUE, f"{detail}.", "Correct the value.", field)


def _known_field(model: type[BaseModel], path: list[int | str]) -> str:
    for part in path[:-1]:
        if part in model.model_fields:
            model = _model_in(model.model_fields[str(part)].annotation) or model
    name = str(path[-1])
    for parent, info in model.model_fields.items():
        if (inner := _model_in(info.annotation)) and name in inner.model_fields:
            return f"Move it into `{parent}`."
    if match := nearest(name, model.model_fields):
        return f"Use `{match}`, if that is what you meant."
    return f"Remove it. The fields here are: {', '.join(model.model_fields) or 'none'}."


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
