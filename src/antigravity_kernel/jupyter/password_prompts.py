"""Hears what `getpass` and Colab's `userdata.get` return, which is a secret by any name."""

import getpass
from collections.abc import Callable
from functools import wraps
from typing import Any

from . import colab
from .private_names import PASSWORD_PROMPTS


def listen(shell: Any, on_answer: Callable[[str], None]) -> None:
    if userdata := colab.userdata():
        userdata.get = _reporting(userdata.get, on_answer)
    kernel = getattr(shell, "kernel", None)
    # ipykernel points `getpass.getpass` at its own method for each request, and a name that was
    # imported before we loaded is that method for good. All of them end in `_input_request`.
    if kernel is not None and PASSWORD_PROMPTS.exists(kernel):
        request = kernel._input_request

        def heard(prompt: str, ident: Any, parent: Any, password: bool = False) -> Any:
            answer = request(prompt, ident, parent, password=password)
            if password:
                on_answer(answer)
            return answer

        kernel._input_request = heard
    elif kernel is not None and hasattr(kernel, "getpass"):
        kernel.getpass = _reporting(kernel.getpass, on_answer)
    else:
        getpass.getpass = _reporting(getpass.getpass, on_answer)


def _reporting(ask: Callable[..., str], on_answer: Callable[[str], None]) -> Callable[..., str]:
    @wraps(ask)
    def reporting(*arguments: Any, **keywords: Any) -> str:
        on_answer(answer := ask(*arguments, **keywords))
        return answer

    return reporting
