"""Reading a URL, searching the web and making images."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit, urlunsplit

from ...core.events import Sources
from ...core.tools import Action
from ...errors import AgentError, ModelError, ReplayError, UsageError
from ...models.pipeline import Dialogue
from ...models.wire import Json, Reply
from ...values.content import Content
from .harness_tool import HarnessTool, read_result
from .reading import reason_to_ask, refusal_of

if TYPE_CHECKING:
    from ...core.calls import Call

_SAVED_PAGE = re.compile(
    r"The full content of the article at .* has been saved to: (.+)\n\n.*\s*\Z"
)


class ReadUrl(HarnessTool):
    name = "read_url_content"
    description = "Fetch a public web page and return it as Markdown. No JavaScript, no sign-in."
    asks = read_only = True
    pattern_kind = "url"
    takes = needs = ("Url",)

    def plan(self, arguments: Json, call: "Call") -> Action:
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

    async def run(self, action: Action, call: "Call") -> Content:
        from .fetching import fetch, serving

        page = await fetch(action.subject)
        parts = urlsplit(page.url)
        async with serving(page) as origin:  # the harness makes Markdown of it
            local = urlunsplit(("http", urlsplit(origin).netloc, *parts[2:]))
            content = read_result(await self.send({"Url": local}, call))
        text = content.text
        assert call.run.loop
        # The harness saves the page in its own folder, which file tools may not read.
        if saved := _SAVED_PAGE.search(text):
            file = Path(saved[1]).resolve()
            if file.is_relative_to(call.run.loop.track.link.process.data_folder):
                text = text[: saved.start()] + file.read_text("utf-8", errors="replace")
        return replace(content, text=text.replace(origin, f"{parts.scheme}://{parts.netloc}"))


class AsksAModel(HarnessTool):
    """A tool for which the harness makes a request of its own, which goes through the pipeline."""

    gemini_only = True

    async def consult(
        self, action: Action, call: "Call", dialogue: Dialogue, heard: Callable[[Reply], None]
    ) -> Content:
        from ...harness.connection import response

        failures: list[AgentError] = []

        async def door(model: str, request: Json) -> Json | None:
            system = request.get("systemInstruction", {}).get("parts", [{}])[0].get("text", "")
            config = {k: request[k] for k in ("generationConfig",) if request.get(k)}
            dialogue.frame(system, request.get("tools", ()), **config)
            dialogue.add("user", request["contents"][-1]["parts"])
            try:
                reply = await call.run.consult(dialogue)
            except AgentError as error:
                failures.append(error)
                return None
            heard(reply)
            return response([part for part in reply.parts if not part.get("thought")])

        assert call.run.loop
        await call.run.loop.ensure()
        link = call.run.loop.track.link
        async with link.side_lock:
            link.side_door = door
            try:
                result = await self.send(action.arguments, call)
            finally:
                link.side_door = None
        if failures:
            raise (
                UsageError(str(failures[0])) if isinstance(failures[0], ModelError) else failures[0]
            )
        return read_result(result)


class SearchWeb(AsksAModel):
    name = "search_web"
    asks = read_only = True
    takes = ("query", "domain")
    needs = takes[:1]

    def plan(self, arguments: Json, call: "Call") -> Action:
        return Action(
            arguments,
            subject=arguments["query"],
            detail="\n".join(arguments.values()),
            asks=True,
            title="Search the web for this?",
            always="every web search",
        )

    async def run(self, action: Action, call: "Call") -> Content:
        if call.run.settings.replay == "only":
            raise ReplayError("Web searches are never recorded. Use `%agent replay on` to search.")
        links: list[tuple[str, str]] = []

        def heard(reply: Reply) -> None:
            grounding = reply.grounding or {}
            pages = (chunk.get("web", {}) for chunk in grounding.get("groundingChunks", ()))
            links.extend((page.get("title", ""), page["uri"]) for page in pages if "uri" in page)
            suggestions = grounding.get("searchEntryPoint", {}).get("renderedContent", "")
            if links or suggestions:
                call.run.show(Sources(tuple(links), suggestions))

        # No tape: Google's terms forbid caching search results.
        dialogue = Dialogue(call.run.agent.secrets, call.run.settings.model)
        content = await self.consult(action, call, dialogue, heard)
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
    needs = takes[:1]

    def plan(self, arguments: Json, call: "Call") -> Action:
        workspace = call.run.agent.workspace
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

    async def run(self, action: Action, call: "Call") -> Content:
        dialogue = Dialogue(call.run.agent.secrets, call.run.settings.image_model, call.run.tape)
        call.images = (await self.consult(action, call, dialogue, lambda reply: None)).media
        return Content("The image is shown to the user.", call.images)
