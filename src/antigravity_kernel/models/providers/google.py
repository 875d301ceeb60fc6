"""Where Gemini is served and how to sign in, from the variables that google-genai reads."""

import asyncio
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...errors import AccessError, SetupError, TransientError
from ...remedies import UseCommand
from .connections import Http
from .failures import excerpt

_LOGIN = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class DefaultCredentials:
    """Google Cloud's application default credentials, refreshed as their token runs out."""

    def __init__(self, path: str, project: str, quota_project: str) -> None:
        self.project = project
        self._path, self._quota_project = path, quota_project
        self._credentials: Any = None
        self._lock = asyncio.Lock()

    async def headers(self) -> dict[str, str]:
        async with self._lock:
            if self._credentials is None or not self._credentials.valid:
                await asyncio.to_thread(self._refresh)
        headers = {"Authorization": f"Bearer {self._credentials.token}"}
        if quota_project := self._quota_project or self._credentials.quota_project_id:
            headers["x-goog-user-project"] = quota_project
        return headers

    def _refresh(self) -> None:
        import google.auth
        import google.auth.exceptions
        from google.auth.transport.requests import Request

        try:
            if self._credentials is None:
                load: Any = google.auth.default
                if self._path:
                    load = functools.partial(google.auth.load_credentials_from_file, self._path)
                credentials, project = load(scopes=_SCOPES)
                self.project = self.project or project
                if not self.project:
                    raise AccessError("Vertex AI needs a project. Set GOOGLE_CLOUD_PROJECT.")
                self._credentials = credentials
            self._credentials.refresh(Request())
        except google.auth.exceptions.GoogleAuthError as error:
            said = excerpt(str(error.args[0] if error.args else error), [], 200).rstrip(".")
            if error.retryable or isinstance(error, google.auth.exceptions.TransportError):
                raise TransientError(f"Signing in to Google failed ({said}). Try again.") from None
            self._credentials = None
            raise AccessError(f"Vertex AI has no valid credentials ({said}). {_LOGIN}") from None


@dataclass(frozen=True)
class Endpoint:
    """The Gemini API or Vertex AI. Without a key, `credentials` signs in."""

    http: Http
    vertex: bool
    url: str
    url_variable: str
    version: str
    key_source: str
    key: str = field(default="", repr=False)
    location: str = ""
    credentials: DefaultCredentials | None = None

    async def headers(self) -> dict[str, str]:
        return (
            await self.credentials.headers() if self.credentials else {"x-goog-api-key": self.key}
        )

    @property
    def catalogue(self) -> str:
        return f"{self.version}/{'publishers/google/' if self.vertex else ''}models"

    def path(self, model: str) -> str:
        """Call `headers` first: the project may come from the credentials."""
        if self.credentials is None:
            return f"{self.catalogue}/{model}"
        scope = f"projects/{self.credentials.project}/locations/{self.location}"
        return f"{self.version}/{scope}/publishers/google/models/{model}"


def google_endpoint(env: Mapping[str, str], http: Http) -> Endpoint:
    switch = env.get("GOOGLE_GENAI_USE_ENTERPRISE") or env.get("GOOGLE_GENAI_USE_VERTEXAI", "")
    source = "GOOGLE_API_KEY" if env.get("GOOGLE_API_KEY") else "GEMINI_API_KEY"
    key = env.get(source, "")
    if source == "GOOGLE_API_KEY" and env.get("GEMINI_API_KEY"):
        source += ", which is used in place of GEMINI_API_KEY"
    # The stable versions lack some models, so beta is the default.
    version = env.get("GOOGLE_GENAI_API_VERSION", "").removeprefix("beta")
    if switch.lower() not in ("true", "1"):
        if not key:
            raise SetupError(
                "No key for Gemini. Get one at https://aistudio.google.com/apikey.",
                "set GEMINI_API_KEY",
                UseCommand("paste it", "setup"),
                UseCommand("use no key", "model", "local"),
            )
        variable = "GOOGLE_GEMINI_BASE_URL"
        url = env.get(variable) or "https://generativelanguage.googleapis.com"
        return Endpoint(http, False, url, variable, version or "v1beta", source, key)

    project, location = env.get("GOOGLE_CLOUD_PROJECT", ""), env.get("GOOGLE_CLOUD_LOCATION", "")
    if not re.fullmatch(r"[a-z0-9-]*", location):
        raise SetupError("GOOGLE_CLOUD_LOCATION is not a location. Use one like us-central1.")
    host = f"{location}-aiplatform"
    if location in ("", "global"):
        host = "aiplatform"
    elif location in ("us", "eu"):
        host = f"aiplatform.{location}.rep"
    variable = "GOOGLE_VERTEX_BASE_URL"
    url = env.get(variable) or f"https://{host}.googleapis.com"
    if key and not (project or location):
        return Endpoint(http, True, url, variable, version or "v1beta1", source, key)
    credentials = DefaultCredentials(
        env.get("GOOGLE_APPLICATION_CREDENTIALS", ""),
        project,
        env.get("GOOGLE_CLOUD_QUOTA_PROJECT", ""),
    )
    source = "your Google Cloud credentials and GOOGLE_CLOUD_PROJECT"
    return Endpoint(
        http,
        True,
        url,
        variable,
        version or "v1beta1",
        source,
        "",
        location or "global",
        credentials,
    )
