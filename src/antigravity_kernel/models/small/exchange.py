"""One step of a turn with a small model: ask it, check what it says, and put it right once.

What comes out is a call, a typed result or an answer. An answer has no figure that nothing
printed, and after code that failed it is ours and not the model's.
"""

import re
from dataclasses import replace
from typing import Any

from ...errors import ResultError
from ...system.markdown_text import fenced
from ...values.figures.support import unsupported
from ..wire import Json, OnText, Options, Provider, Reply, Usage
from . import checks, typed, wording
from .blocks import find_block, mend
from .drafting import Drafting
from .form import form_asked_for, labels_left_out
from .functions import calls_in
from .needs import completed, way_for
from .transcript import NO_OUTPUT, RUN_PYTHON, SET_RESULT, Transcript

MAX_FAILURES = 3  # in a row; a small model that has not mended its code by then does not
_CLOSING_FENCE = "\n```\n"
_VARIED = 0.7  # the temperature at which a model that repeats itself is asked again
_MAX_STREAMED_CHARS = 10_000
_CUT = re.compile(r" left out|\.\.\.|…|^ *\.\.\s", re.MULTILINE)  # by us or a table's library
_SENTENCES = re.compile(r"[^\d`]*[.!?:\n]\s")
_NO = re.compile(r"\W*no\b", re.IGNORECASE)


class Exchange:
    def __init__(
        self, provider: Provider, transcript: Transcript, options: Options, on_text: OnText
    ) -> None:
        self._provider, self._chat, self._options = provider, transcript, options
        self._on_text = on_text
        self._last = Reply(())
        self._usage = Usage()
        self._shown = ""
        work = transcript.work
        self._failed = bool(work) and not work[-1].succeeded
        self._computed = bool(work) and work[-1].succeeded

    async def reply(self) -> Reply:
        recent = self._chat.work[-MAX_FAILURES:]
        if len(recent) == MAX_FAILURES and not any(step.succeeded for step in recent):
            return self._give_up()
        if recent and recent[-1].text == wording.PLOT_SHOWN and not self._chat.result_schema:
            return self._finish(wording.PLOT_ONLY)  # it would describe a plot that it cannot see
        if way := checks.way_after_first_failure(self._chat):
            self._chat.ask_anew(way)
        text = await self._ask()
        if self._last.calls or not text.strip():  # the pipeline knows what to do with these
            return self._as_it_came()
        if block := self._block(text):
            return await self._run(block)
        if self._failed:
            return self._give_up()
        if self._computed or not self._chat.runs_python:
            return await self._report(text)
        return await self._answer_without_code(text)

    async def _run(self, block: str) -> Reply:
        calls = await self._to_the_point(self._calls(block))
        if objection := checks.objection_to(calls, self._chat):
            varies = self._failed and self._options.temperature == 0
            varied: Json = {"temperature": _VARIED, "seed": self._options.seed or 0}
            text = await self._ask(objection, **(varied if varies else {}))
            again = self._block(text)
            if self._computed and not again:
                return await self._report(text)
            calls = self._calls(again) if again else []
            if checks.objection_to(calls, self._chat):
                return self._show_output() if self._computed else self._give_up()
        if self._last.finish == "MAX_TOKENS":  # half of a program must not run
            return self._give_up()
        return self._finish(self._shown, calls)

    async def _to_the_point(self, calls: list[Json]) -> list[Json]:
        """Ask anew if the code lacks what the question needs. Shown it, a model would copy it."""
        has_result = any(step.succeeded for step in self._chat.work)
        if has_result or not (hints := checks.hints_on(calls, self._chat)):
            return calls
        first = self._last
        self._chat.ask_anew("\n".join(dict.fromkeys(hints)))
        block = self._block(await self._ask(quietly=True))
        again = self._calls(block) if block and self._last.finish != "MAX_TOKENS" else []
        lacks_less = len(checks.hints_on(again, self._chat)) < len(hints)
        if lacks_less and not checks.objection_to(again, self._chat):
            return again
        self._last = first
        return calls

    def _calls(self, block: str) -> list[Json]:
        """A tool is never called from inside Python, where the gate would not see it."""
        chat = self._chat
        calls = calls_in(block, chat.functions)
        if calls or calls is None or not chat.runs_python:
            return calls or []
        code = mend(block, chat.listing, "\n".join(chat.said))
        return [
            {"name": RUN_PYTHON, "args": {"code": completed(code, chat.question, chat.listing)}}
        ]

    async def _report(self, text: str) -> Reply:
        """The answer to an output, or to a question where no code can run."""
        if not self._chat.runs_python:
            return self._answer(text)
        if self._chat.result_schema and self._chat.work[-1].text == NO_OUTPUT:
            return self._show_output()
        if self._chat.result_schema and _CUT.search(self._chat.work[-1].text):
            raise ResultError(
                f"The result is too long for {self._provider.name} to hand over whole. Ask it to "
                "put the result in a variable, with no type, or use a larger model."
            )
        if checks.leaves_out_the_figure(text, self._chat):
            text = await self._ask(wording.GIVE_THE_FIGURE)
            if self._block(text) or not text.strip():
                return self._show_output()
        if stray := checks.stray_examples(text, self._chat):
            text = await self._ask(wording.NOT_ABOUT.format(" or ".join(stray)))
            if self._block(text) or checks.stray_examples(text, self._chat) or not text.strip():
                return self._show_output()
        if invented := checks.invented_figures(text, self._chat):
            text = await self._ask(wording.NOT_IN_OUTPUT.format(", ".join(invented[:3])))
            calls = self._calls(block) if (block := self._block(text)) else []
            if not checks.objection_to(calls, self._chat):
                return self._finish(self._shown, calls)
            if block or checks.invented_figures(text, self._chat) or not text.strip():
                return self._show_output()
        return self._answer(await self._in_form(text))

    async def _in_form(self, text: str) -> str:
        form = "" if self._chat.result_schema else form_asked_for(self._chat.question)
        if not (left_out := labels_left_out(form, text)):
            return text
        again = await self._ask(wording.KEEP_THE_FORM.format(" and ".join(left_out)))
        is_better = len(labels_left_out(form, again)) < len(left_out)
        is_sound = not (self._block(again) or checks.invented_figures(again, self._chat))
        return again if is_better and is_sound else text

    async def _answer_without_code(self, text: str) -> Reply:
        chat = self._chat
        figures = unsupported(text, ["\n".join(chat.said)], exact=True)
        if not chat.listing.lines:
            return self._answer(text, wording.NO_CODE_RAN if figures else "")
        if not (figures or chat.listing.is_named_in(f"{chat.question} {text}")):
            return self._answer(text)
        reply, names = self._last, chat.listing.data
        if not chat.listing.is_named_in(chat.question):
            verdict = await self._ask(wording.IS_IT_ABOUT_DATA.format(names), max_output_tokens=3)
            if _NO.match(verdict):
                self._last = reply
                return self._answer(text, wording.NO_CODE_RAN if figures else "")
        advice = f"{wording.COMPUTE_IT.format(names)} {way_for(names, chat.question, chat.listing)}"
        if block := self._block(await self._ask(advice.strip())):
            return await self._run(block)
        if figures or chat.result_schema:
            return self._give_up()
        self._last = reply
        return self._answer(text, wording.NO_CODE_RAN)

    def _block(self, text: str) -> str | None:
        chat = self._chat
        return find_block(text, chat.listing.lines) if chat.runs_python or chat.functions else None

    async def _ask(self, correction: str = "", quietly: bool = False, **changes: Any) -> str:
        chat, options = self._chat, replace(self._options, **changes)
        if correction:
            block = self._block(self._last.text)
            chat.add("model", fenced(block, "python") if block else self._last.text)
            chat.add("user", correction)
        request = chat.request()
        may_call = chat.runs_python or bool(chat.functions)
        if chat.result_schema and (not may_call or (self._computed and not correction)):
            if (await self._provider.facts()).structured_output:
                config = {"responseMimeType": "application/json"}
                request["generationConfig"] = config | {"responseJsonSchema": chat.result_schema}
        elif may_call and not self._computed:
            options = replace(options, stop=(*options.stop, _CLOSING_FENCE))
        # Words are shown as they come only where no check can take them back.
        streams = not (quietly or correction or chat.work or chat.result_schema)
        await self._generate(request, options, streams)
        if _CLOSING_FENCE in options.stop and self._last.text.rstrip().endswith(":"):
            # The fence at which it stopped may have been an opening one.
            await self._generate(request, replace(options, stop=self._options.stop), False)
        return self._last.text

    async def _generate(self, request: Json, options: Options, streams: bool) -> None:
        heard, drafting = "", Drafting(options.on_draft)

        def on_text(text: str, thought: bool) -> None:
            nonlocal heard
            if thought:
                return self._on_text(text, True)
            drafting.add(text)
            if streams and len(heard) < _MAX_STREAMED_CHARS:
                heard += text
                safe = _SENTENCES.match(heard, len(self._shown))
                if safe and not self._chat.listing.is_named_in(f"{self._chat.question} {safe[0]}"):
                    self._show(safe[0])

        self._last = await self._provider.generate(request, options, on_text)
        self._usage += self._last.usage

    def _answer(self, text: str, note: str = "") -> Reply:
        if schema := self._chat.result_schema:
            if self._last.finish == "MAX_TOKENS":
                return self._as_it_came()
            arguments = {"value": typed.value_in(text, schema)}
            return self._finish("", [{"name": SET_RESULT, "args": arguments}])
        if text.count("```") % 2:
            text += "\n```"
        return self._finish(f"{text.rstrip()}\n\n{note}" if note else text)

    def _show_output(self) -> Reply:
        output = self._chat.work[-1].text
        if output == NO_OUTPUT:
            return self._in_our_words(wording.NOTHING_TO_REPORT)
        return self._in_our_words(wording.OUTPUT_ONLY.format(fenced(output)))

    def _give_up(self) -> Reply:
        work = self._chat.work
        if any(step.succeeded for step in work):
            return self._in_our_words(wording.LAST_CODE_FAILED)
        if work and not work[-1].raised:
            return self._in_our_words(wording.CALL_REFUSED)
        return self._in_our_words(wording.NO_CODE_SUCCEEDED)

    def _in_our_words(self, text: str) -> Reply:
        if self._chat.result_schema:
            raise ResultError(f"{self._provider.name} gave no result. {text}")
        self._last = replace(self._last, finish="STOP")
        return self._finish(text)

    def _as_it_came(self) -> Reply:
        return replace(self._last, usage=self._usage, revised=True)

    def _finish(self, text: str, calls: list[Json] | None = None) -> Reply:
        revised = not text.startswith(self._shown)
        if not revised:
            self._show(text.removeprefix(self._shown))
        parts: list[Json] = [{"text": text}] if text else []
        parts += [{"functionCall": call} for call in calls or ()]
        return replace(self._last, parts=tuple(parts), usage=self._usage, revised=revised)

    def _show(self, text: str) -> None:
        if text:
            self._shown += text
            self._on_text(text, False)
