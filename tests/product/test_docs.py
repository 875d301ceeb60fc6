"""The manual's examples run, its links lead somewhere, and its reference is current."""

import json
import re
import runpy
from pathlib import Path

import pytest

from antigravity_kernel.commands import COMMANDS
from antigravity_kernel.commands.prompts import OPTIONS
from scripted import Call

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = {
    page.relative_to(ROOT).as_posix(): page
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def valid_for(schema, root):
    if "$ref" in schema:
        return valid_for(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: valid_for(each, root) for name, each in schema.get("properties", {}).items()}
    return {"array": [], "integer": 1, "number": 1.0, "boolean": True}.get(schema.get("type"), "ok")


def agreeable(request):
    if schema := request.body.get("generationConfig", {}).get("responseJsonSchema"):
        return json.dumps(valid_for(schema, schema))
    if "set_result" not in request.tools:
        return "ok"
    schema = request.tools["set_result"]["parameters"]
    return Call("set_result", value=valid_for(schema, schema)["value"])


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if examples(page)])
def test_the_examples_run(nb, model, name):
    model.respond = agreeable
    assert [nb.run(example).reply["status"] for example in examples(PAGES[name])]
    assert not model.refused


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """Each link inside the project, as a file and an anchor."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_links_lead_somewhere():
    broken = [
        f"{name}: {file}#{anchor}"
        for name, page in PAGES.items()
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert [page for page in MANUAL if page.resolve() not in linked] == []


def test_the_source_files_that_the_manual_names_exist():
    named = {path for page in MANUAL for path in re.findall(r"`(\w+/[\w/]+\.py)`", prose(page))}
    places = (ROOT, ROOT / "src/antigravity_kernel")
    assert "core/run.py" in named
    assert [path for path in named if not any((place / path).exists() for place in places)] == []


def test_the_commands_that_users_are_told_of_exist():
    files = [ROOT / "README.md", *MANUAL, *ROOT.glob("notebooks/*.ipynb")]
    files += ROOT.glob("src/**/SKILL.md")
    text = "\n".join(file.read_text("utf-8") for file in files)
    commands = set(re.findall(r"(?:^|[`\"])%agent ([a-z]+)", text, re.MULTILINE))
    assert "undo" in commands and commands <= set(COMMANDS)
    assert set(re.findall(r"%%agent (--[a-z]+)", text)) <= set(OPTIONS)


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/write_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"]()
