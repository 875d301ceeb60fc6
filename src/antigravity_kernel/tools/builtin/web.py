"""Reading a URL, searching the web and making images."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit, urlunsplit

from ...core.events import Sources
from ...core.tools import Action, ToolAccess
from ...errors import AgentError, ModelError, ReplayError, UsageError
from ...harness.relay import whole_reply
from ...models.wire import Json, Reply
from ...remedies import ChangeSetting
from ...values.content import Content
from .harness_tool import HarnessTool, read_result
from .reading import reason_to_ask, refusal_of

_SAVED_PAGE = re.compile(
    r"The full content of the article at .* has been saved to: (.+)\n\n.*\s*\Z"
)


class ReadUrl(HarnessTool):
    name = "read_url_content"
    description = "Fetch a public web page and return it as Markdown. No JavaScript, no sign-in."
    asks = read_only = True
    pattern_kind = "url"
    takes = needs = ("Url",)

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        url = arguments["Url"]
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise UsageError(f"That is not a URL: {error}.") from None
        # Parsers disagree about the host of a URL with these in it.
        ambiguous = "@" in parts.netloc or re.search(r"[\\\s]", url)
        if parts.scheme not in ("http", "https") or not parts.hostname or ambiguous:
            raise UsageError("Give an http or https URL with no user name, backslash or space.")
        return Action(
            arguments,
            subject=url,
            detail=url,
            asks=True,
            title="Fetch this URL?",
            always=f"fetching from {parts.netloc.lower()}",
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        from .fetching import fetch, serving

        page = await fetch(action.subject)
        parts = urlsplit(page.url)
        async with serving(page) as origin:  # the harness makes Markdown of it
            local = urlunsplit(("http", urlsplit(origin).netloc, *parts[2:]))
            result = await access.run_in_harness(self.name, {"Url": local})
        content = read_result(result)
        text = content.text
        # The harness saves the page in its own folder, which file tools may not read.
        if saved := _SAVED_PAGE.search(text):
            file = Path(saved[1]).resolve()
            if file.is_relative_to(result.data_folder):
                text = text[: saved.start()] + file.read_text("utf-8", errors="replace")
        return replace(content, text=text.replace(origin, f"{parts.scheme}://{parts.netloc}"))


class AsksAModel(HarnessTool):
    """A tool for which the harness makes a request of its own, which goes through the pipeline."""

    gemini_only = True

    async def run_with_model(
        self,
        action: Action,
        access: ToolAccess,
        consult: Callable[[Json], Awaitable[Reply]],
    ) -> Content:
        failures: list[AgentError] = []

        async def answer(request: Json) -> Json | None:
            try:
                reply = await consult(request)
            except AgentError as error:
                failures.append(error)
                return None
            return whole_reply([part for part in reply.parts if not part.get("thought")])

        result = await access.run_in_harness(self.name, action.arguments, on_request=answer)
        for failure in failures:
            if isinstance(failure, ModelError):  # the turn's own model may still answer
                raise UsageError(failure.cause, *failure.remedies)
            raise failure
        return read_result(result)


class SearchWeb(AsksAModel):
    name = "search_web"
    asks = read_only = True
    description = "Search the web, for a summary with its sources."
    takes = ("query", "domain")
    hints: ClassVar = {"domain": "A site to prefer."}
    needs = takes[:1]

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        return Action(
            arguments,
            subject=arguments["query"],
            detail="\n".join(arguments.values()),
            asks=True,
            title="Search the web for this?",
            always="every web search",
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        if access.equipment.settings.replay == "only":
            raise ReplayError(
                "Web searches are never recorded.", ChangeSetting("let it search", "replay", "on")
            )
        links: list[tuple[str, str]] = []

        async def search(request: Json) -> Reply:
            # Google's terms forbid caching search results.
            reply = await access.consult(request, access.equipment.settings.model, recorded=False)
            grounding = reply.grounding or {}
            pages = (chunk.get("web", {}) for chunk in grounding.get("groundingChunks", ()))
            links.extend((page.get("title", ""), page["uri"]) for page in pages if "uri" in page)
            suggestions = grounding.get("searchEntryPoint", {}).get("renderedContent", "")
            if links or suggestions:
                access.show_sources(Sources(tuple(links), suggestions))
            return reply

        content = await self.run_with_model(action, access, search)
        sources = "".join(f"\n- {title}: {url}" for title, url in links)
        return Content(content.text + (f"\nSources:{sources}" if sources else ""))


class GenerateImage(AsksAModel):
    name = "generate_image"
    description = (
        "Make a picture from a text prompt, or edit the given ones. The user sees it at once. "
        "Not for charts of data: plot those with code."
    )
    asks = True
    takes = ("Prompt", "AspectRatio", "ImagePaths")
    hints: ClassVar = {
        "AspectRatio": "1:1 (the default), 2:3, 3:2, 3:4, 4:3, 9:16 or 16:9",
        "ImagePaths": "Up to three images to edit or combine.",
    }
    needs = takes[:1]

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        workspace = access.workspace
        paths = [workspace.resolve(str(path)) for path in arguments.get("ImagePaths", ())]
        careful = any(reason_to_ask(workspace, path) for path in paths)
        return Action(
            arguments | {"ImagePaths": [str(path) for path in paths], "ImageName": "image"},
            subject=arguments["Prompt"],
            detail=arguments["Prompt"],
            asks=True,
            always_asks=careful,
            refusal=" ".join(filter(None, (refusal_of(workspace, path) for path in paths))),
            title="Generate this image?",
            notes=tuple(f"It sends {workspace.label(path)}." for path in paths),
            always="" if careful else "generating images",
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        draw = partial(access.consult, model=access.equipment.settings.image_model, recorded=True)
        images = (await self.run_with_model(action, access, draw)).media
        access.show_images(images)
        return Content("The image is shown to the user.", images, for_user="")
