"""Every setting, declared once for `%agent set`, Python, the environment and config files."""

import itertools
import json
import math
import re
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from .errors import UsageError, unknown

T = TypeVar("T")

DEFAULT_MODEL = "gemini-3.8-flash"
THIS_SESSION = "this session"  # the origin of what a cell has set

# Orders changes of settings and policy rules among each other, since the newest wins.
clock = itertools.count(1)

_SWITCH = {"on": True, "true": True, "yes": True, "1": True}
_SWITCH |= {"off": False, "false": False, "no": False, "0": False}


class Setting(Generic[T]):
    """A value of its default's type, which may also be given as text."""

    def __init__(self, default: T, help: str, *choices: str, least: float = 0) -> None:
        self.default, self.help, self.least = default, help, least
        self.choices = ("on", "off") if isinstance(default, bool) else choices

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.variable = name, f"ANTIGRAVITY_{name.upper()}"
        SETTINGS[name] = self

    def __get__(self, settings: "Settings", owner: type | None = None) -> T:
        return settings._entry(self.name)[0]  # type: ignore[no-any-return]

    def parse(self, value: object) -> Any:
        try:
            return self._convert(value)
        except (ValueError, TypeError, KeyError, AttributeError):
            given = "that" if isinstance(self.default, dict) else repr(value)  # it may be secret
            raise UsageError(f"{self.name} cannot be {given}. Give {self.expects}.") from None

    @property
    def expects(self) -> str:
        if self.choices:
            return "one of: " + ", ".join(self.choices)
        return {
            int: f"a whole number from {self.least:g}",
            float: f"a number from {self.least:g}",
            tuple: "a list, or names with commas between them",
            dict: "a dictionary of text, or a JSON object",
            str: "text",
        }[type(self.default)]

    def shown(self, value: object) -> str:
        match value:
            case bool():
                return "on" if value else "off"
            case tuple() | dict():
                return ", ".join(value)  # only a dictionary's names, as its values may be secret
            case float():
                return f"{value:g}"
        return str(value)

    def _convert(self, value: Any) -> object:
        match self.default:
            case bool():
                return _SWITCH[str(value).strip().lower()]
            case int() | float():
                number = type(self.default)(str(value))
                if math.isfinite(number) and number >= self.least:
                    return number
            case tuple():
                names = value.split(",") if isinstance(value, str) else value
                return tuple(name.strip() for name in names if name.strip())
            case dict():
                pairs = json.loads(value) if isinstance(value, str) else value
                if all(isinstance(text, str) for pair in pairs.items() for text in pair):
                    return dict(pairs)
            case _ if self.choices:
                word = ("off", "on")[value] if isinstance(value, bool) else value.strip().lower()
                if word in self.choices:
                    return word
            case _ if isinstance(value, str):
                return value.strip()
        raise ValueError(value)


class OptionalNumber(Setting[Any]):
    """A number, or None (written `auto`), which leaves it to the service."""

    def __init__(self, kind: type[int] | type[float], help: str) -> None:
        super().__init__(None, help)
        self._number = Setting(kind(0), help)

    @property
    def expects(self) -> str:
        return f"{self._number.expects}, or auto"

    def shown(self, value: object) -> str:
        return "auto" if value is None else super().shown(value)

    def _convert(self, value: Any) -> object:
        if value is None or str(value).strip().lower() == "auto":
            return None
        return self._number._convert(value)


class Headers(Setting[dict[str, str]]):
    @property
    def expects(self) -> str:
        return 'a JSON object such as {"X-Team": "data"}, in printable ASCII'

    def _convert(self, value: Any) -> object:
        headers: Any = super()._convert(value)
        for name, text in headers.items():
            if not (
                re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
                and re.fullmatch("[ -~]*", text)
            ):
                raise ValueError(name)
        return headers


SETTINGS: dict[str, Setting[Any]] = {}
_NAMES: tuple[str, ...] = ()
_PAIRS: dict[str, str] = {}


class Settings:
    """Assign to an attribute to change it. What is not set here comes from `parent`."""

    model = Setting(
        DEFAULT_MODEL,
        "A Gemini model, SERVICE:NAME (such as openai:, anthropic: or ollama:), local or "
        "local:PATH_OR_HUB_ID.",
    )
    gemini_base_url = Setting("", "Gemini's server, in place of GOOGLE_GEMINI_BASE_URL.")
    openai_base_url = Setting("", "The OpenAI-compatible server, in place of OPENAI_BASE_URL.")
    openai_api = Setting("auto", "Which OpenAI API to speak.", "auto", "chat", "responses")
    local_backend = Setting("cpu", "Where a local model runs.", "cpu", "gpu")
    image_model = Setting("gemini-3.1-flash-lite-image", "The model behind generate_image.")
    thinking = Setting(
        "auto", "How hard the model thinks.", "auto", "minimal", "low", "medium", "high", "xhigh"
    )
    service_tier = Setting("auto", "The service's tier.", "auto", "standard", "flex", "priority")
    max_output_tokens = Setting(0, "The longest reply, in tokens; 0 leaves it to the model.")
    temperature = OptionalNumber(float, "How freely the model chooses its words; 0 is steadiest.")
    seed = OptionalNumber(int, "Makes replies repeatable, where the service can.")
    headers = Headers(_PAIRS, "HTTP headers for the model's own service. The values are secret.")
    retries = Setting(4, "How often a failed request is tried again.")
    request_timeout = Setting(300.0, "Seconds of silence before a request counts as cut.", least=1)

    instructions = Setting("", "Text added to the agent's instructions.")
    system_prompt = Setting("", "Text that replaces the built-in instructions.")
    behaviour = Setting(
        "interactive", "Whether the agent may ask you questions.", "interactive", "autonomous"
    )
    lightweight = Setting(
        "auto",
        "Fenced code and few tools; auto means for small self-hosted models.",
        "auto",
        "on",
        "off",
    )
    context = Setting("full", "What a prompt tells of the notebook.", "full", "names", "off")
    context_window = Setting(0, "The model's window in tokens; 0 asks the service.")
    max_result_chars = Setting(24_000, "Where a tool's result is cut.", least=200)
    acp_output = Setting(
        "stream", "What an editor is sent: all text, or the final answer.", "stream", "final"
    )
    replay = Setting(
        "on", "Whether saved answers are served. Headless, only if it is set.", "on", "off", "only"
    )

    policy = Setting("default", "The policy's preset.", "default", "read-only", "allow-all", "auto")
    allow = Setting(_NAMES, "Rules that let a call run, each TOOL or 'TOOL PATTERN'.")
    confirm = Setting(_NAMES, "Rules that ask first. They beat `allow`.")
    deny = Setting(_NAMES, "Rules that refuse a call. They beat `confirm`.")
    disabled_tools = Setting(_NAMES, "Tools that the model is not offered.")

    max_steps = Setting(200, "The most model calls in one turn, subagents' included.", least=1)
    turn_timeout = Setting(0.0, "The most seconds for one turn; 0 for no limit.")
    max_depth = Setting(2, "How deep subagents may nest.")
    concurrency = Setting(16, "How many rows agent.map asks at once.", least=1)
    command_timeout = Setting(600.0, "The most seconds for one command.", least=0.1)
    command_env = Setting(_PAIRS, "Environment variables added for commands.")
    sandbox = Setting(False, "Whether commands run in the harness's sandbox.")
    idle_timeout = Setting(1800.0, "Idle seconds before the harness is given back; 0 keeps it.")

    _parent: "Settings | None"
    _values: dict[str, tuple[Any, str, int]]  # value, origin, and when it was set

    def __init__(self, parent: "Settings | None" = None) -> None:
        vars(self).update(_parent=parent, _values={})

    def __setattr__(self, name: str, value: object) -> None:
        self.update({name: value})

    def __repr__(self) -> str:
        def shown(value: object) -> str:
            return repr(dict.fromkeys(value, "…") if isinstance(value, dict) else value)

        return f"Settings({', '.join(f'{n}={shown(getattr(self, n))}' for n in SETTINGS)})"

    def update(self, values: Mapping[str, object], origin: str = THIS_SESSION) -> None:
        """Set all of these, or none if one is wrong."""
        parsed = {name: declared(name).parse(value) for name, value in values.items()}
        for name in SETTINGS:  # in the declared order, so that `deny` is newer than `allow`
            if name in parsed:
                self._values[name] = (parsed[name], origin, next(clock))

    def unset(self, name: str) -> None:
        self._values.pop(declared(name).name, None)

    def origin(self, name: str) -> str:
        return self._entry(name)[1]

    def changed_at(self, name: str) -> int:
        return self._entry(name)[2]

    def holder(self, name: str) -> "Settings":
        """These settings, or the parent from which they have this value."""
        return self._parent.holder(name) if self._parent and name not in self._values else self

    def _entry(self, name: str) -> tuple[Any, str, int]:
        if name in self._values:
            return self._values[name]
        return self._parent._entry(name) if self._parent else (SETTINGS[name].default, "default", 0)


def declared(name: str) -> Setting[Any]:
    if name not in SETTINGS:
        raise unknown("setting", name, SETTINGS)
    return SETTINGS[name]
