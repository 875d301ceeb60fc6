"""A request's tools and the schema of its answer, as pydantic-ai takes them."""

import hashlib
import re
from typing import Any

from pydantic_ai.messages import InstructionPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from ....errors import ModelError
from ....remedies import UseCommand
from ...wire import Json

MAX_INLINED_REFERENCES = 500


def safe_name(name: str) -> str:
    """Gemini allows dots, colons and 128 characters in a tool's name. OpenAI does not."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:55]}_{digest}"


def declarations(request: Json) -> list[Json]:
    return [d for tool in request.get("tools") or () for d in tool.get("functionDeclarations", ())]


def parameters(request: Json, model: str, structured: bool) -> ModelRequestParameters:
    """Many servers ignore or refuse a named choice, so a call is forced by offering no other."""
    if any(tool.keys() - {"functionDeclarations"} for tool in request.get("tools") or ()):
        raise ModelError(
            f"{model} cannot search with Google.", UseCommand("choose Gemini", "model")
        )
    allowed = _calling(request).get("allowedFunctionNames")
    found = ModelRequestParameters()
    found.function_tools = [
        ToolDefinition(
            name=safe_name(d["name"]),
            description=d.get("description", ""),
            parameters_json_schema=_parameters(
                d.get("parametersJsonSchema") or d.get("parameters") or {}
            ),
            strict=False,  # which would make every optional argument required
        )
        for d in declarations(request)
        if not allowed or d["name"] in allowed
    ]
    system = (request.get("systemInstruction") or {}).get("parts", ())
    if text := "\n\n".join(part["text"] for part in system if part.get("text")):
        found.instruction_parts = [InstructionPart(text)]
    schema = (request.get("generationConfig") or {}).get("responseJsonSchema")
    if schema and structured:
        found.output_mode = "native"
        found.output_object = OutputObjectDefinition(schema, name="result")
    return found


def tool_choice(request: Json) -> str:
    mode = _calling(request).get("mode", "") if declarations(request) else ""
    return {"ANY": "required", "NONE": "none"}.get(mode, "")


def _calling(request: Json) -> Json:
    config: Json = (request.get("toolConfig") or {}).get("functionCallingConfig", {})
    return config


def _parameters(schema: Json) -> Json:
    """The schema with references written out, since Ollama drops them. Cycles keep theirs."""
    definitions = schema.get("$defs", {})
    budget, kept = MAX_INLINED_REFERENCES, False

    def expand(node: Any, within: tuple[str, ...]) -> Any:
        nonlocal budget, kept
        if isinstance(node, list):
            return [expand(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        node = {key: expand(value, within) for key, value in node.items()}
        if not isinstance(node.get("$ref"), str):
            return node
        name = node["$ref"].removeprefix("#/$defs/")
        if name in within or not budget or not isinstance(definitions.get(name), dict):
            kept = True
            return node
        budget -= 1
        del node["$ref"]
        return {**expand(definitions[name], (*within, name)), **node}

    flat = expand({key: value for key, value in schema.items() if key != "$defs"}, ())
    return {"type": "object", "properties": {}, **flat} | ({"$defs": definitions} if kept else {})
