"""Between Python annotations and a model's JSON: compact schemas, checks and short complaints."""

import json
import re
import types
import typing
from collections import abc
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union

from ...errors import UsageError
from ..describe.previews import clip, listed, preview

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_SIMPLE = (str, int, float, bool, dict, list, Any)
_CONTAINERS = (list, tuple, set, frozenset, dict, abc.Sequence, abc.Mapping, abc.Iterable)
_NAMED_SCHEMAS = ("properties", "$defs", "patternProperties")
_DATA = ("default", "const", "enum", "examples")


def adapter_for(annotation: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    is_simple = any(annotation is simple for simple in _SIMPLE)
    return _simple_adapter(annotation) if is_simple else TypeAdapter(annotation)


@cache
def _simple_adapter(annotation: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)


def substituted(annotation: Any, replace: Callable[[Any], Any]) -> Any:
    """An annotation with `replace` applied to the types inside its unions and containers."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        if isinstance(arguments[1], str):
            from pydantic import Field

            arguments = (arguments[0], Field(description=arguments[1]), *arguments[2:])
            annotation = Annotated[arguments]
        # Metadata can teach pydantic a type that it does not know alone.
        if has_json_form(annotation):
            return annotation
        return Annotated[substituted(arguments[0], replace), *arguments[1:]]
    if origin in (Union, types.UnionType):
        return Union[tuple(substituted(each, replace) for each in arguments)]  # noqa: UP007
    if origin in _CONTAINERS and arguments:
        # pydantic checks an Iterable only as it is read, which is too late to ask for a repair.
        origin = list if origin is abc.Iterable else origin
        return origin[
            tuple(each if each is ... else substituted(each, replace) for each in arguments)
        ]
    if origin is Literal or annotation in (None, type(None), *_SIMPLE):
        return annotation
    if typing.is_typeddict(annotation):
        return _portable(annotation, replace)
    return replace(annotation)


def _portable(cls: Any, replace: Callable[[Any], Any]) -> Any:
    """Before Python 3.12, pydantic refuses `typing.TypedDict` and wants its backport."""
    import typing_extensions

    if has_json_form(cls):
        return cls
    fields = {}
    for name, hint in typing.get_type_hints(cls).items():
        mark: Any = typing.Required if name in cls.__required_keys__ else typing.NotRequired
        fields[name] = mark[substituted(hint, replace)]
    make: Any = typing_extensions.TypedDict
    return make(cls.__name__, fields)


def has_json_form(annotation: Any) -> bool:
    from pydantic import PydanticUserError

    try:
        adapter_for(annotation).json_schema()
    except PydanticUserError:
        return False
    return True


def converted(convert: Callable[..., Any], schema: dict[str, Any]) -> Any:
    """A type that a model writes as `schema`, and that `convert` turns into the real thing."""
    from pydantic import PlainValidator, WithJsonSchema

    return Annotated[Any, PlainValidator(convert), WithJsonSchema(schema)]


def object_schema(adapters: "dict[str, TypeAdapter[Any]]") -> dict[str, Any]:
    """An object with one property for each adapter, and their definitions at its root."""
    from pydantic import TypeAdapter

    each, shared = TypeAdapter.json_schemas([(k, "validation", v) for k, v in adapters.items()])
    properties = {name: each[name, "validation"] for name in adapters}
    schema = _compact({"type": "object", "properties": properties, **shared})
    return _inlined(schema)


def _compact(schema: Any) -> Any:
    """Without titles, though a property that is called `title` stays."""
    if isinstance(schema, list):
        return [_compact(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    compact = {}
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS:
            compact[key] = {name: _compact(each) for name, each in value.items()}
        elif key not in ("title", "discriminator"):
            compact[key] = value if key in _DATA else _compact(value)
    return compact


def _inlined(schema: dict[str, Any]) -> dict[str, Any]:
    """Small models follow a reference badly, so a definition that is used once stands in place."""
    definitions = schema.pop("$defs", {})
    uses = re.findall(
        r'"\$ref": "#/\$defs/([^"]+)"', json.dumps([schema, definitions], default=str)
    )
    once = {f"#/$defs/{name}": definitions.pop(name) for name in uses if uses.count(name) == 1}

    def expand(node: Any) -> Any:
        if isinstance(node, list):
            return [expand(each) for each in node]
        if not isinstance(node, dict):
            return node
        if isinstance(target := node.get("$ref"), str) and target in once:
            return expand({**once[target], **{k: v for k, v in node.items() if k != "$ref"}})
        return {key: expand(value) for key, value in node.items()}

    return dict(expand({**schema, "$defs": definitions} if definitions else schema))


def checked(adapter: "TypeAdapter[Any]", value: Any, name: str, context: Any = None) -> Any:
    """A model's value as the adapter's type. Small models often send JSON inside a string."""
    from pydantic import ValidationError

    try:
        # In JSON mode even a strict type takes a date as text and a tuple as a list.
        texts = [json.dumps(value)]
    except (TypeError, ValueError, RecursionError):
        raise UsageError(f"{name}: this is not JSON, or it is nested too deeply.") from None
    if isinstance(value, str):
        texts.append(re.sub(r"\A```\w*|```\Z", "", value.strip()))
    elif type(value) in (int, float):
        texts.append(f'"{value}"')
    problems: list[Any] = []
    for text in texts:
        try:
            return adapter.validate_json(text, context=context)
        except ValidationError as error:
            found = error.errors(include_url=False)
            if not problems or found[0]["loc"]:
                problems = found
        except Exception as error:  # pydantic passes on what a validator raises, but for two types.
            raise UsageError(f"{name}: checking it raised {preview(error, 200)}.") from error
    raise UsageError(complaint([_problem(name, each) for each in problems[:20]], len(problems)))


def _problem(name: str, problem: Any) -> str:
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    is_clear = problem["type"] in ("missing", "value_error")
    got = "" if is_clear else f", got {preview(problem['input'], 60)}"
    return f"{place(name, problem['loc'])}: {clip(message, 400)}{got}"


def place(name: str, steps: Iterable[Any]) -> str:
    # pydantic also counts the branch of a union as a step, named like `list[int]`.
    path = (f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps if "[" not in str(s))
    return clip((name + "".join(path)).lstrip("."), 120)


def complaint(problems: list[str], total: int) -> str:
    return listed(problems, total, 700, "; ") + "."


def first_sentence(error: BaseException) -> str:
    return clip(re.split(r"\. |\n", str(error).strip())[0].rstrip("."), 300)
