"""What the set-up card offers, in the words that its widgets and its typed form share."""

from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from ...core.runtime import what_leaves

# "service" is the key of the service that the model's name already points to.
Kind = Literal["gemini", "server", "local", "service"]

TITLE = "Choose a model"
KEY_PAGE = "https://aistudio.google.com/apikey"
REMEMBER = "Remember on this machine, in a file that only you can read"
HINTS = {
    "server": "Address, such as http://localhost:11434/v1",
    "model": "Model (empty lists them)",
    "key": "Key, if it needs one",
    "local": "Optional: a .litertlm file or Hub id, in place of Gemma",
}


@dataclass(frozen=True)
class Offer:
    title: str
    privacy: str  # what leaves the machine with this choice


Offers = dict[Kind, Offer]


@dataclass(frozen=True)
class Choice:
    kind: Kind
    model: str = ""
    server: str = ""
    key: str = field(default="", repr=False)
    remember: bool = False


class Unseen(Exception):
    """No page draws the card."""


def usual_offers(gemini: str) -> Offers:
    """`gemini` is the address of Gemini's server."""
    free_tier = "aiplatform" not in gemini
    return {
        "gemini": Offer("Gemini key", what_leaves(urlsplit(gemini).netloc, free_tier)),
        "server": Offer("OpenAI-compatible server", what_leaves("that server", False)),
        "local": Offer(
            "This machine",
            "No key is needed, and prompts and data stay on this machine. A small model is "
            "slower and makes more mistakes. You are asked before it is downloaded.",
        ),
    }


def key_offer(title: str, address: str) -> Offer:
    return Offer(f"{title} key", what_leaves(urlsplit(address).netloc, False))
