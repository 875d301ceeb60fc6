"""How a service is told the type of an answer, and how the answer is read from its reply."""

import json
from dataclasses import dataclass
from typing import Any

from ...models.providers.known_services import service_of
from ...models.service import is_gemini
from ...models.small import typed, wording
from ...models.wire import Json, Provider, Reply
from ..results import SET_RESULT

# What the structured output of every service keeps to.
_COMMON_KEYWORDS = {
    *("type", "enum", "format", "description", "anyOf", "$ref", "$defs", "properties"),
    *("required", "additionalProperties", "items", "minItems", "maxItems", "minimum", "maximum"),
}
# Other servers hold a reply to its schema without showing that to the model.
_SHOW_THE_SCHEMA = ("openai", "anthropic")


@dataclass(frozen=True)
class Form:
    """`parameters` is the schema of an object whose one property, `value`, is the answer."""

    parameters: Json
    schema: Json | None = None  # for the service's own structured output
    in_words: bool = True
    is_bare: bool = False  # the reply is the value itself, with no object around it

    @property
    def words(self) -> str:
        return wording.ANSWER_AS_VALUE.format(typed.described(self.parameters))

    @property
    def frame(self) -> Json:
        config = {"responseMimeType": "application/json", "responseJsonSchema": self.schema}
        return {"generationConfig": config} if self.schema else {}

    def read(self, reply: Reply) -> Any:
        """The value that a reply gives. Failing that its text, for validation to refuse."""
        for call in reply.calls:
            if call["name"] == SET_RESULT:
                return call["args"].get("value")
        try:
            if self.is_bare:
                return json.loads(reply.text)
        except (ValueError, RecursionError):
            pass
        return typed.value_in(reply.text, self.parameters)


def usual_form(parameters: Json, model: str) -> Form:
    """What is known from the model's name alone."""
    if (schema := _for_services(parameters)) is None:
        return Form(parameters)
    if not is_gemini(model):
        return Form(parameters, schema)
    definitions = {"$defs": schema["$defs"]} if "$defs" in schema else {}
    return Form(parameters, schema["properties"]["value"] | definitions, False, is_bare=True)


async def form_for(parameters: Json, provider: Provider) -> Form:
    form = usual_form(parameters, provider.name)
    if form.schema is None or is_gemini(provider.name):
        return form
    if not (await provider.facts()).structured_output:
        return Form(parameters)
    service = service_of(provider.name)
    is_shown = service.adapter in _SHOW_THE_SCHEMA and provider.address == service.url
    return Form(parameters, form.schema, in_words=not is_shown)


def _for_services(schema: Json) -> Json | None:
    """None if a service might bend the answer to what it understands of the schema.

    An object with free keys, for one, tends to come back empty.
    """
    kept = {key: value for key, value in schema.items() if key != "default"}
    is_open = kept.get("type") == "object" and not kept.get("properties")
    says_nothing = kept.keys() <= {"description"} or kept.get("additionalProperties")
    if is_open or says_nothing or kept.keys() - _COMMON_KEYWORDS:
        return None
    inner: list[Json | None] = []
    for key in kept.keys() & {"properties", "$defs"}:
        kept[key] = {name: _for_services(each) for name, each in kept[key].items()}
        inner += kept[key].values()
    if "anyOf" in kept:
        kept["anyOf"] = [_for_services(each) for each in kept["anyOf"]]
        inner += kept["anyOf"]
    if "items" in kept:
        kept["items"] = _for_services(kept["items"])
        inner.append(kept["items"])
    return None if None in inner else kept
