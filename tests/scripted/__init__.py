"""A model on loopback that says what a test tells it to, and refuses what real services refuse.

with ScriptedModel() as model:
    model.script(Call("price", item="tea"), [Think("Easy."), "Tea costs 3."])
    run_the_product(env=model.env())
    assert model.requests[-1].results == [("price", {"result": 3})]
"""

from scripted.replies import (
    Blocked,
    Call,
    Chunks,
    Cut,
    Empty,
    Finish,
    Grounding,
    Image,
    Raw,
    Stall,
    Status,
    Think,
    Tokens,
)
from scripted.request import Request
from scripted.server import ScriptedModel

__all__ = [
    "Blocked",
    "Call",
    "Chunks",
    "Cut",
    "Empty",
    "Finish",
    "Grounding",
    "Image",
    "Raw",
    "Request",
    "ScriptedModel",
    "Stall",
    "Status",
    "Think",
    "Tokens",
]
