"""The rules that say which calls run, which ask and which are refused. The newest match wins."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial

from ...settings import THIS_SESSION, Settings, clock
from ..events import ToolCall
from ..host import Host
from ..tools import Action, Tool, Verdict
from .patterns import covers

Predicate = Callable[[ToolCall], object]

_PRESETS: dict[str, Verdict] = {"read-only": "deny", "allow-all": "allow", "auto": "judge"}


@dataclass(frozen=True)
class Rule:
    decision: Verdict
    tool: str  # a name, a glob, or mcp:SERVER
    pattern: str = ""
    when: Predicate | None = None
    origin: str = THIS_SESSION
    preset: str = ""
    age: int = field(default_factory=lambda: next(clock))

    def __str__(self) -> str:
        if self.preset:
            return f"policy {self.preset}"
        test = f"when {getattr(self.when, '__name__', 'a function')}" if self.when else ""
        return " ".join(filter(None, (self.decision, self.tool, self.pattern, test)))

    def names(self, tool: Tool) -> bool:
        if self.preset == "read-only":
            return not tool.read_only
        if self.tool.startswith("mcp:"):
            return bool(tool.server) and fnmatchcase(tool.server, self.tool.removeprefix("mcp:"))
        return fnmatchcase(tool.name, self.tool) or self.tool in tool.names

    def covers(self, tool: Tool, subject: str) -> bool:
        if not self.pattern or self.pattern in (subject, "*"):
            return True
        return covers(tool.pattern_kind, self.pattern, subject, allows=self.decision == "allow")


class Policy:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.added: list[Rule] = []
        self.standing: set[str] = set()  # what "Always allow" has covered

    def add(self, rule: Rule) -> None:
        """A rule that is typed again replaces itself, so that re-running a cell adds nothing."""

        def same(other: Rule) -> bool:
            code = [getattr(each.when, "__code__", each.when) for each in (rule, other)]
            return str(other) == str(rule) and code[0] == code[1]

        self.added = [*(other for other in self.added if not same(other)), rule]

    def rules(self) -> list[Rule]:
        """All that holds, newest first."""
        settings, rules = self._settings, list(self.added)
        if verdict := _PRESETS.get(settings.policy):
            origin, age = settings.origin("policy"), settings.changed_at("policy")
            rules.append(Rule(verdict, "*", origin=origin, preset=settings.policy, age=age))
        decisions: tuple[Verdict, ...] = ("allow", "confirm", "deny")
        for decision in decisions:
            origin, age = settings.origin(decision), settings.changed_at(decision)
            for text in getattr(settings, decision):
                tool, _, pattern = text.partition(" ")
                rules.append(Rule(decision, tool, pattern.strip(), origin=origin, age=age))
        return sorted(rules, key=lambda rule: -rule.age)

    async def match(self, tool: Tool, action: Action, host: Host) -> Rule | None:
        """The rule that decides. One whose predicate raises denies."""
        for rule in self._about(tool, action):
            if rule.when is None:
                return rule
            try:
                if await host.call(partial(rule.when, _as_call(tool, action))):
                    return rule
            except Exception as error:
                return _broken(rule, tool, error)
        return None

    def match_attachment(self, tool: Tool, action: Action) -> Rule | None:
        """The same for a file that the user names, on their own thread."""
        for rule in self._about(tool, action):
            if rule.tool == "*" and not (rule.pattern or rule.when) and rule.decision == "deny":
                continue  # it takes the agent's tools away, and says nothing of any file
            try:
                if rule.when is None or rule.when(_as_call(tool, action)):
                    return rule
            except Exception as error:
                return _broken(rule, tool, error)
        return None

    def may_ask(self, tool: Tool, action: Action) -> bool:
        """Whether a call would need approval, as far as can be told without running a predicate."""
        rule = next((rule for rule in self._about(tool, action) if rule.when is None), None)
        if action.refusal or action.always in self.standing:
            return False
        return rule.decision == "confirm" if rule else action.asks

    def _about(self, tool: Tool, action: Action) -> Iterator[Rule]:
        restricted_with = tool.restricted_with
        for rule in self.rules():
            is_idle_judge = rule.decision == "judge" and not action.asks
            if rule.names(tool):
                if rule.covers(tool, action.subject) and not is_idle_judge:
                    yield rule
            elif restricted_with and fnmatchcase(restricted_with, rule.tool):
                if not rule.covers(tool, action.subject):
                    continue
                if rule.decision in ("deny", "confirm"):
                    yield rule
                elif rule.when is None:
                    restricted_with = ""  # it outdates the older rules about that tool


def _as_call(tool: Tool, action: Action) -> ToolCall:
    arguments = dict(action.arguments)
    if tool.restricted_with:  # a predicate that was written for that tool looks here
        arguments["code"] = action.subject
    return ToolCall("", tool.name, arguments, action.subject)


def _broken(rule: Rule, tool: Tool, error: Exception) -> Rule:
    return Rule("deny", tool.name, f"(as `{rule}` raised {error!r})")
