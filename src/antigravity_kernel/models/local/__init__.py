"""The `local` model: a .litertlm file, run on this machine by Google's LiteRT-LM."""

from antigravity_kernel.models.local.files import needed
from antigravity_kernel.models.local.hub import Download, fetch
from antigravity_kernel.models.local.provider import LocalModel

__all__ = ["Download", "LocalModel", "fetch", "needed"]
