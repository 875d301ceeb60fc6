"""OpenTelemetry spans, for programs that have set it up. Others do not pay for the import."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any


def span(name: str, attributes: Mapping[str, str]) -> AbstractContextManager[Any]:
    """Spans carry names and counts, never a prompt, an argument or a result."""
    if "opentelemetry.sdk.trace" not in sys.modules:
        return nullcontext()
    from opentelemetry import trace

    tracer = trace.get_tracer("antigravity_kernel")
    operation = {"gen_ai.operation.name": name.partition(" ")[0]}
    return tracer.start_as_current_span(
        name, attributes=operation | dict(attributes), record_exception=False
    )
