"""Warnings for what a server did without, though it answered."""

import re

from ...wire import Json, Options

# No server's window is so small that a request with fewer characters is cut.
SMALLEST_CUT = 6000


def unused_settings(model: str, options: Options, sent: Json) -> str:
    thinking = {"reasoning_effort", "thinking", "output_config"} & sent.keys()
    if options.thinking and not (thinking or sent.get("reasoning", {}).keys() - {"summary"}):
        return f"{model} has no thinking level {options.thinking}, and used its own."
    unused = []
    if options.temperature is not None and "temperature" not in sent:
        unused.append("temperature")
    if options.seed is not None and not {"seed", "random_seed"} & sent.keys():
        unused.append("seed")
    return f"{model} takes no {' or '.join(unused)}, and went on without." if unused else ""


def cut_context(sent: Json, read: int, server: str, window: int | None) -> str:
    """Compares the tokens that the server read with a low estimate of those that were sent."""
    messages = sent.get("messages", ())
    texts = [m["content"] for m in messages if isinstance(m.get("content"), str)]
    texts += [c["function"]["arguments"] for m in messages for c in m.get("tool_calls", ())]
    if not read or sum(map(len, texts)) < max(SMALLEST_CUT, read):
        return ""
    # A word, three digits or two characters of an unspaced script take a token or more.
    least = sum(len(re.findall(r"[\u3040-\u9fff]{2}|\d{1,3}|[^\W\d]+", text)) for text in texts)
    if read >= least * 0.8 and least <= (window or least):
        return ""
    step = "Raise its window"
    if server == "Ollama":
        step = "Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768"
    return (
        f"{server} cut the conversation: the model read {read:,} tokens of about {least:,} or "
        f"more. {step}, or start a new conversation."
    )
