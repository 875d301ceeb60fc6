"""The `local` model: a .litertlm file, run on this machine by Google's LiteRT-LM."""

from .files import needed
from .hub import Download, fetch
from .provider import LocalModel

__all__ = ["Download", "LocalModel", "fetch", "needed"]
