"""Which of a tool's defaults its schema tells, since that goes with every request."""

import inspect
import math
from inspect import Parameter
from typing import Any

from ..secret_names import claim_of, is_secret

MAX_CHARACTERS = 100


def is_shown(parameter: Parameter, function: Any) -> bool:
    default = parameter.default
    if type(default) is float:
        return math.isfinite(default)
    if type(default) is not str:
        return type(default) in (int, bool)
    claim = claim_of(parameter.name)
    if len(default) > MAX_CHARACTERS or (claim and is_secret(claim, default)):
        return False
    return not default or _is_spelt_out(default, function)


def _is_spelt_out(text: str, function: Any) -> bool:
    """Whether the function's cell or file has it as a literal. If not, it may be a key."""
    try:
        source = "".join(inspect.findsource(function)[0])
    except (OSError, TypeError):
        return False
    forms = (text, repr(text)[1:-1])
    return any(f"{quote}{form}{quote}" in source for form in forms for quote in "'\"")
