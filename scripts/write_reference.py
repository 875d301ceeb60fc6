"""Write docs/reference.md from the declarations of the commands, settings and hooks."""

from pathlib import Path

from antigravity_kernel.commands import COMMANDS
from antigravity_kernel.commands.prompts import OPTIONS
from antigravity_kernel.core.hooks import EVENTS
from antigravity_kernel.settings import SETTINGS

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = (" | ".join(cell.replace("|", "\\|") for cell in line) for line in lines)
    return f"## {title}\n\n" + "".join(f"| {line} |\n" for line in cells)


def meaning(setting):
    if setting.choices:
        return f"{setting.help} Choices: {', '.join(setting.choices)}."
    return setting.help


def reference():
    commands = [(f"`{each.usage}`", each.help) for _, each in sorted(COMMANDS.items())]
    commands += [
        (f"`{f'%%agent {name} {value}'.strip()}`", text) for name, (value, text) in OPTIONS.items()
    ]
    settings = [
        (f"`{name}`", each.shown(each.default), meaning(each)) for name, each in SETTINGS.items()
    ]
    hooks = [
        (f"`{name}`", ", ".join(arguments), effect) for name, (arguments, effect) in EVENTS.items()
    ]
    sections = [
        "# Reference\n",
        table("Commands", ("command", "what it does"), commands),
        table("Settings", ("name", "default", "meaning"), settings),
        table("Hooks", ("event", "arguments", "what a return value does"), hooks),
    ]
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
