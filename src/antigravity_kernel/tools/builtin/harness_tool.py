"""What all of the harness's tools share: a trimmed declaration, and a result fit to replay."""

import base64
import re
from collections.abc import Mapping
from typing import ClassVar
from urllib.request import url2pathname

from ...core.tools import Action, Tool, ToolAccess
from ...errors import UsageError
from ...harness.connection import HarnessResult
from ...models.wire import Json
from ...values.content import Content, Media

_TIMES = re.compile(r"\A(?:(?:Created|Completed) At: .*\n)+\n?")
_FILE_URL = re.compile(r"\A(File Path: `|Encountered error [^\n]*? path )file://([^\s`]+)")
_FAILURES = ("Encountered error in step execution: ", "Error invalid tool call: ")


class HarnessTool(Tool):
    in_harness = True
    takes: tuple[str, ...] = ()  # the parameters that are passed on; the approval shows them all
    needs: tuple[str, ...] = ()
    # On the parameters whose names do not tell. The harness's own words are many times as long.
    hints: ClassVar[Mapping[str, str]] = {}

    def declare(self, harness: Mapping[str, Json]) -> Json:
        declared = harness[self.name]
        offered = declared["parametersJsonSchema"]["properties"]
        properties = {
            name: self._parameter(name, offered[name]) for name in self.takes if name in offered
        }
        return {
            "name": self.name,
            "description": self.description or declared["description"],
            "parametersJsonSchema": {
                "type": "object",
                "properties": properties,
                "required": list(self.needs),
            },
        }

    def _parameter(self, name: str, offered: Json) -> Json:
        parameter = {key: value for key, value in offered.items() if key != "description"}
        if name in self.hints:
            parameter["description"] = self.hints[name]
        return parameter

    async def run(self, action: Action, access: ToolAccess) -> Content:
        return read_result(await access.run_in_harness(self.name, action.arguments))


def read_result(result: HarnessResult) -> Content:
    """The text without its time stamps, and any media. A failure is raised."""
    text = _TIMES.sub("", result.response.get("response", {}).get("output", ""))
    # As a plain path, the workspace can be found and swapped for replay in another folder.
    text = _FILE_URL.sub(lambda found: found[1] + url2pathname(found[2]), text)
    for failure in _FAILURES:
        if text.startswith(failure):
            raise UsageError(text.removeprefix(failure).strip())
    inline = (
        part["inlineData"] for part in result.response.get("parts", ()) if "inlineData" in part
    )
    media = tuple(Media(each["mimeType"], base64.b64decode(each["data"])) for each in inline)
    return Content(text, media)
