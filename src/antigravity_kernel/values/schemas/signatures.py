"""A Python function as a model's tool: its name, its schema, and its checked arguments."""

import functools
import hashlib
import inspect
import json
import re
import sys
import types
import typing
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any

from ...errors import UsageError
from ..describe import kinds, names
from ..describe.previews import clip, preview
from . import conversion
from .defaults import is_shown
from .docstrings import documentation

if TYPE_CHECKING:
    from pydantic import TypeAdapter

MAX_NAME = 64
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class _Argument:
    parameter: Parameter
    adapter: "TypeAdapter[Any] | None" = None
    injected: type | None = None
    default: Callable[[], Any] | None = None


class Signature:
    """Parameters annotated with a class in `injected` are hidden, and filled in by `bind`."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        schema: Mapping[str, Any] | None = None,
        injected: Iterable[type] = (),
    ) -> None:
        if not callable(function):
            raise UsageError(
                f"A tool has to be a function, and this is a {kinds.type_name(function)}. "
                "Pass the function itself, without calling it."
            )
        self._function = function
        inner, fixed = _unwrapped(function)
        own_name = getattr(function, "__name__", None) or getattr(inner, "__name__", None)
        self.name = _tool_name(own_name if isinstance(own_name, str) else type(inner).__name__)
        self.description, notes = documentation(function, inner)
        self._validator: Any = None
        self._arguments: dict[str, _Argument] = {}
        self._extra: _Argument | None = None
        injected = tuple(injected)
        try:
            parameters = inspect.signature(function).parameters
        except (TypeError, ValueError):
            if schema is None:
                raise self._unusable(
                    "Python cannot tell its parameters", "Wrap it in a def"
                ) from None
            parameters = types.MappingProxyType({})
        for name, parameter in parameters.items():
            # What a partial has fixed, such as a connection or a key, is not the model's to change.
            if name in fixed:
                continue
            try:
                argument = _argument(parameter, inner, injected, typed=schema is None)
            except Exception as error:  # Annotations are arbitrary expressions.
                cause = (
                    f"the annotation of `{name}` is unusable ({conversion.first_sentence(error)})"
                )
                raise self._unusable(cause, "Define that type first, or use another") from None
            if parameter.kind is Parameter.VAR_KEYWORD:
                self._extra = argument
            else:
                self._arguments[name] = argument
        # These would reach the function twice by way of its **kwargs.
        taken = _own_parameters(inner) - parameters.keys()
        self._reserved = fixed | taken | {name for name, a in self._arguments.items() if a.injected}
        self.schema = (
            self._derived_schema(notes, inner) if schema is None else self._given_schema(schema)
        )

    def bind(
        self, arguments: dict[str, Any], namespace: Mapping[str, Any], supplied: dict[type, object]
    ) -> functools.partial[Any]:
        """The call, ready to make. Raises UsageError with what the model has to mend."""
        if not isinstance(arguments, dict):
            raise UsageError(f"The arguments have to be an object, not {preview(arguments, 60)}.")
        values = (
            self._by_schema(arguments) if self._validator else self._typed(arguments, namespace)
        )
        for name, argument in self._arguments.items():
            if argument.injected and argument.injected in supplied:
                values[name] = supplied[argument.injected]
            elif argument.injected and argument.parameter.default is Parameter.empty:
                raise UsageError(
                    f"`{name}` needs a {argument.injected.__name__}, and none is here."
                )
        # Everything before *args has to go by position, and so has a positional-only parameter.
        positional: list[Any] = []
        has_rest = any(
            a.parameter.kind is Parameter.VAR_POSITIONAL and values.get(name)
            for name, a in self._arguments.items()
        )
        for name, argument in self._arguments.items():
            kind = argument.parameter.kind
            if kind is Parameter.VAR_POSITIONAL and not self._validator:
                positional += values.pop(name, ())
            elif kind is Parameter.POSITIONAL_ONLY or (
                has_rest and kind < Parameter.VAR_POSITIONAL
            ):
                positional.append(values.pop(name, argument.parameter.default))
        return functools.partial(self._function, *positional, **values)

    def _unusable(self, cause: str, step: str) -> UsageError:
        return UsageError(f"`{self.name or 'lambda'}` cannot be a tool: {cause}. {step}.")

    def _derived_schema(self, notes: dict[str, str], inner: Any) -> dict[str, Any]:
        adapters = {name: a.adapter for name, a in self._arguments.items() if a.adapter}
        extra = {"**": self._extra.adapter} if self._extra and self._extra.adapter else {}
        try:
            schema = conversion.object_schema(adapters | extra)
        except Exception as error:
            raise self._unusable(conversion.first_sentence(error), "Use simpler types") from None
        if extra:
            schema["additionalProperties"] = schema["properties"].pop("**") or True
        for name, entry in schema["properties"].items():
            if name in notes:
                entry["description"] = f"{notes[name]} {entry.get('description', '')}".strip()
            if is_shown(parameter := self._arguments[name].parameter, inner):
                entry["default"] = parameter.default
        if required := [name for name in adapters if _is_required(self._arguments[name])]:
            schema["required"] = required
        return schema

    def _given_schema(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        import jsonschema
        import referencing

        try:
            copy: dict[str, Any] = {"type": "object", **json.loads(json.dumps(schema))}
            cls = jsonschema.validators.validator_for(copy, jsonschema.Draft202012Validator)
            cls.check_schema(copy)
        except (TypeError, ValueError, jsonschema.SchemaError) as error:
            cause = f"its schema is not JSON Schema ({conversion.first_sentence(error)})"
            raise self._unusable(cause, "Correct the schema") from None
        if copy["type"] != "object":
            raise self._unusable("its schema is not of type object", "Name each argument in one")
        # With the default registry, jsonschema would fetch a `$ref` that is a URL.
        self._validator = cls(copy, registry=referencing.Registry())
        return copy

    def _by_schema(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            problems = [
                (conversion.place("", error.absolute_path) or "arguments")
                + f": {error.message:.200}"
                for error in self._validator.iter_errors(arguments)
            ]
        except Exception as error:  # Such as a reference that leads nowhere.
            raise self._unusable(conversion.first_sentence(error), "Correct its schema") from None
        problems += [f"{name}: no such argument" for name in arguments if name in self._reserved]
        if problems:
            raise UsageError(conversion.complaint(problems, len(problems)))
        return dict(arguments)

    def _typed(self, arguments: dict[str, Any], namespace: Mapping[str, Any]) -> dict[str, Any]:
        values, problems = {}, []
        for name, value in arguments.items():
            argument = self._arguments.get(name, self._extra)
            if argument is None or argument.adapter is None or name in self._reserved:
                known = ", ".join(self.schema["properties"]) or "none"
                problems.append(f"{clip(name, 60)}: no such argument (it takes: {known})")
                continue
            try:
                values[name] = conversion.checked(argument.adapter, value, name, namespace)
            except UsageError as error:
                # Models write null for an argument that they mean to leave out.
                if value is not None or _is_required(argument):
                    problems.append(str(error).rstrip("."))
        for name, argument in self._arguments.items():
            if argument.adapter and name not in arguments and _is_required(argument):
                problems.append(f"{name}: this argument is required")
            elif argument.default and name not in values:
                values[name] = argument.default()
        if problems:
            raise UsageError(conversion.complaint(problems, len(problems)))
        return values


def _is_required(argument: _Argument) -> bool:
    parameter = argument.parameter
    has_default = argument.default is not None or parameter.default is not Parameter.empty
    return parameter.kind not in _VARIADIC and not has_default


def _unwrapped(function: Any) -> tuple[Any, set[str]]:
    """The function under any partials and decorators, and the keywords that partials fixed."""
    fixed: set[str] = set()
    while isinstance(function := inspect.unwrap(function), functools.partial):
        fixed |= function.keywords.keys()
        function = function.func
    return function, fixed


def _own_parameters(function: Any) -> set[str]:
    code = getattr(function, "__code__", None)
    return set(code.co_varnames[code.co_posonlyargcount : code.co_argcount]) if code else set()


def _tool_name(name: str) -> str:
    if name == "<lambda>":
        return ""
    if re.fullmatch(rf"[A-Za-z_][A-Za-z0-9_-]{{0,{MAX_NAME - 1}}}", name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem = re.sub(r"\W+", "_", letters).lstrip("0123456789_").rstrip("_") or "tool"
    return f"{stem[: MAX_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _evaluated(annotation: Any, owner: Any) -> Any:
    """One annotation at a time, so that a return type which is not defined yet does no harm."""
    if annotation is Parameter.empty:
        return Any
    if type(annotation) is type:
        return annotation
    if not inspect.isroutine(owner):
        owner = owner.__init__ if inspect.isclass(owner) else type(owner).__call__
    module = sys.modules.get(getattr(owner, "__module__", ""))
    scope = getattr(inspect.unwrap(owner), "__globals__", vars(module) if module else {})
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    # Separate locals stop `typing` from reusing a class that a cell has since redefined.
    return typing.get_type_hints(holder, scope, {}, include_extras=True)["it"]


def _argument(
    parameter: Parameter, owner: Any, injected: tuple[type, ...], *, typed: bool
) -> _Argument:
    try:
        annotation = _evaluated(parameter.annotation, owner)
    except NameError:
        # Such a class is often imported only for type checkers.
        written = re.findall(r"\w+", str(parameter.annotation))
        annotation = next((cls for cls in injected if cls.__name__ in written), Any)
        if typed and annotation is Any:
            raise
    is_wrapped = typing.get_origin(annotation) in (typing.Union, types.UnionType, Annotated)
    options = typing.get_args(annotation) if is_wrapped else (annotation,)
    if cls := next((cls for cls in injected if any(cls is each for each in options)), None):
        return _Argument(parameter, injected=cls)
    if not typed:
        return _Argument(parameter)
    from pydantic.fields import FieldInfo

    annotation = conversion.substituted(annotation, _by_name)
    if parameter.kind is Parameter.VAR_POSITIONAL:
        annotation = types.GenericAlias(list, annotation)
    default = None
    if isinstance(field := parameter.default, FieldInfo):
        from pydantic import Field

        annotation = Annotated[annotation, Field(description=field.description), *field.metadata]
        parameter = parameter.replace(default=Parameter.empty)
        if not field.is_required():
            default = functools.partial(field.get_default, call_default_factory=True)
    return _Argument(parameter, conversion.adapter_for(annotation), default=default)


def _by_name(annotation: Any) -> Any:
    """A type that has no JSON form becomes the name of a variable of that type."""
    if conversion.has_json_form(annotation):
        return annotation
    cls = typing.get_origin(annotation) or annotation
    if hasattr(cls, "__value__"):  # An alias, such as `numpy.typing.NDArray`.
        return conversion.substituted(cls.__value__, _by_name)
    if not isinstance(cls, type):
        raise UsageError(f"{preview(annotation, 60)} is not a type")
    wanted = cls.__name__ if kinds.is_users_class(cls) else f"{kinds.library(cls)}.{cls.__name__}"
    is_checkable = getattr(cls, "_is_runtime_protocol", False) or not getattr(
        cls, "_is_protocol", 0
    )

    def find(name: Any, info: Any) -> Any:
        if not isinstance(name, str):
            raise ValueError(f"give the name of a variable that holds a {wanted}, not its data")
        try:
            value = names.lookup(info.context, name)
        except UsageError as error:
            raise ValueError(str(error)) from None
        if is_checkable and not issubclass(type(value), cls):
            raise ValueError(f"`{name}` is a {kinds.type_name(value)}, not a {wanted}")
        return value

    description = f"The name of a variable that holds a {wanted}."
    return conversion.converted(find, {"type": "string", "description": description})
