"""A request with tools, calls and results, rewritten as the plain chat that a small model reads."""

import json
import re
from dataclasses import dataclass, field

from ...system.markdown_text import fenced
from ...values.failures import without_locations
from ..wire import Json
from . import functions, typed, wording
from .form import form_asked_for
from .listing import Listing

RUN_PYTHON, SET_RESULT = "run_python", "set_result"
NO_OUTPUT = "It ran, with no output."

_EXCEPTION = re.compile(r"^[\w.]*(?:Error|Exception)\b|^Traceback", re.MULTILINE)
_MISSING_KEY = re.compile(r"KeyError: '(?:Column not found: )?(.*)'")
_PLOT_OBJECT = re.compile(r"^(?:\[?<(?:Figure|Axes|matplotlib|seaborn)\b|Text\().*", re.MULTILINE)
_NUMPY_NUMBER = re.compile(r"\bnp\.(?:float|u?int)\d+\(([^()]*)\)")
_LIBRARY_FRAME = re.compile(r"^  in (?!<module>).*\n", re.MULTILINE)
_NO_ROWS = re.compile(r"nan\Z|\[\]\Z|Empty DataFrame|Series\(\[\]")
_LONG_FLOAT = re.compile(r"(?<![\w.])\d+\.\d{9,}(?![\w.])")
_WANTS_DIGITS = re.compile(r"decimal|digit|round|precis|exact|format", re.IGNORECASE)


@dataclass(frozen=True)
class Step:
    """One call of the present turn, and what came of it."""

    call: Json
    text: str
    succeeded: bool

    @property
    def raised(self) -> bool:
        """Whether its code ran and failed. Other failures are denials and wrong arguments."""
        return not self.succeeded and bool(_EXCEPTION.search(self.text))


@dataclass
class Transcript:
    """The chat so far. Each message depends only on those before it, so a server's cache holds."""

    declarations: dict[str, Json]
    system: str = ""
    contents: list[Json] = field(default_factory=list)
    listing: Listing = field(default_factory=Listing)
    question: str = ""
    asked_at: int = 0  # how many messages there are up to the question
    steps: list[Step] = field(default_factory=list)
    said: list[str] = field(default_factory=list)  # by the user, the notebook and the tools

    @classmethod
    def of(cls, request: Json) -> "Transcript":
        groups = (tool.get("functionDeclarations", ()) for tool in request.get("tools", ()))
        self = cls({each["name"]: each for group in groups for each in group})
        self._instruct(request.get("systemInstruction", {}).get("parts", ()))
        calls: list[Json] = []
        for content in request["contents"]:
            parts = [part for part in content["parts"] if not part.get("thought")]
            if any("functionResponse" in part for part in parts):
                self._add_results(calls, parts)
            elif content["role"] == "model":
                calls = [part["functionCall"] for part in parts if "functionCall" in part]
                self._add_reply(calls, parts)
            else:
                self._add_prompt(parts)
        if self.result_schema and not self.runs_python and not self.steps:
            self.add("user", self.ask_for_answer())
        return self

    @property
    def runs_python(self) -> bool:
        return RUN_PYTHON in self.declarations

    @property
    def functions(self) -> dict[str, Json]:
        ours = (RUN_PYTHON, SET_RESULT)
        return {name: each for name, each in self.declarations.items() if name not in ours}

    @property
    def result_schema(self) -> Json | None:
        schema: Json | None = self.declarations.get(SET_RESULT, {}).get("parametersJsonSchema")
        return schema

    @property
    def work(self) -> list[Step]:
        """The turn's steps, without its tries at handing over a typed result."""
        return [step for step in self.steps if step.call["name"] != SET_RESULT]

    def add(self, role: str, text: str) -> None:
        """Roles must alternate for many chat templates, so a second message joins the first."""
        if self.contents and self.contents[-1]["role"] == role:
            words = self.contents[-1]["parts"][0]["text"]
            self.contents[-1]["parts"][0] = {"text": f"{words}\n{text}"}
        else:
            self.contents.append({"role": role, "parts": [{"text": text}]})

    def ask_anew(self, advice: str) -> None:
        """Leave out what the turn has tried, and add to its question."""
        del self.contents[self.asked_at :]
        self.add("user", advice)

    def request(self) -> Json:
        request: Json = {"contents": [c | {"parts": list(c["parts"])} for c in self.contents]}
        if self.system:
            request["systemInstruction"] = {"parts": [{"text": self.system}]}
        return request

    def ask_for_answer(self) -> str:
        if self.result_schema:
            return wording.ANSWER_AS_VALUE.format(typed.described(self.result_schema))
        form = form_asked_for(self.question)
        return wording.ANSWER_IN_FORM.format(form) if form else wording.ANSWER

    def _instruct(self, parts: list[Json]) -> None:
        lines = [part["text"] for part in parts]
        self.said += lines
        if self.runs_python:
            lines.append(wording.CODE_RULES)
        if self.functions:
            lines += [wording.FUNCTION_RULES, *map(functions.signature, self.functions.values())]
        self.system = "\n".join(lines)

    def _add_prompt(self, parts: list[Json]) -> None:
        texts = [part["text"] for part in parts if "text" in part]
        self.said += texts
        self.question, self.steps = texts[-1] if texts else "", []
        self.listing.read("".join(texts))
        self.add("user", "\n".join(texts))
        self.contents[-1]["parts"] += [part for part in parts if "text" not in part]
        if self.runs_python and not self.functions and self.listing.is_named_in(self.question):
            self.add("user", wording.CODE_FIRST.format(self.listing.data))
        self.asked_at = len(self.contents)

    def _add_reply(self, calls: list[Json], parts: list[Json]) -> None:
        pieces = ["".join(part.get("text", "") for part in parts).strip()]
        code = []
        for call in calls:
            if call["name"] == SET_RESULT:
                pieces.append(json.dumps(call.get("args"), ensure_ascii=False))
            elif call["name"] == RUN_PYTHON:
                code.append(str(call.get("args", {}).get("code")))
            else:
                code.append(functions.written(call))
        if code:
            pieces.append(fenced("\n".join(code), "python"))
        self.add("model", "\n".join(filter(None, pieces)))

    def _add_results(self, calls: list[Json], parts: list[Json]) -> None:
        answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
        drew = any("inlineData" in part for part in parts) or any(a.get("parts") for a in answers)
        steps = []
        for call, answer in zip(calls, answers, strict=False):
            response = answer["response"]
            text = str(response.get("error", response.get("output", "")))
            text = _NUMPY_NUMBER.sub(r"\1", without_locations(text)).strip()
            if drew:
                printed = _PLOT_OBJECT.sub("", text.replace(NO_OUTPUT, ""))
                text = f"{printed}\n{wording.PLOT_SHOWN}".strip()
            steps.append(Step(call, text, "error" not in response))
        self.steps += steps
        self.said += [step.text for step in steps if step.succeeded]
        lines = [self._told(step) for step in steps]
        if any(_NO_ROWS.match(step.text) for step in steps) and len(self.work) == 1:
            lines.append(wording.NOTHING_MATCHED)
        elif all(
            s.succeeded and s.text != NO_OUTPUT and s.call["name"] != SET_RESULT for s in steps
        ):
            lines.append(self.ask_for_answer())
        self.add("user", "\n".join(lines))

    def _told(self, step: Step) -> str:
        if step.call["name"] == SET_RESULT:
            if step.succeeded:
                return step.text
            return f"{step.text.partition(' Call set_result')[0]}\n{self.ask_for_answer()}"
        if step.succeeded:
            if step.text == NO_OUTPUT:
                return wording.NOTHING_PRINTED
            is_plain = not (self.result_schema or _WANTS_DIGITS.search(self.question))
            return wording.OUTPUT.format(_rounded(step.text) if is_plain else step.text)
        if not step.raised:
            return wording.NOT_RUN.format(step.text)
        error = _LIBRARY_FRAME.sub("", step.text)
        return wording.FAILED.format(f"{error}\n{self._advice(step.text)}".strip())

    def _advice(self, error: str) -> str:
        if "FileNotFoundError" in error and self.listing.tables:
            return wording.NO_SUCH_FILE.format(self.listing.data)
        if "NameError" in error and self.listing.lines:
            return wording.NO_SUCH_NAME.format(self.listing.data)
        key = _MISSING_KEY.search(error)
        if key and (column := self.listing.closest_column(key[1])):
            return wording.NO_SUCH_COLUMN.format(column)
        return ""


def _rounded(output: str) -> str:
    """To two decimals, or four figures. A small model rounds badly, but copies well."""

    def short(found: re.Match[str]) -> str:
        number = float(found[0])
        return f"{number:.2f}" if number >= 10 else f"{number:.4g}"

    return _LONG_FLOAT.sub(short, output)
