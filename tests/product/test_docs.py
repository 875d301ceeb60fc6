"""The manual's examples run, its links lead somewhere, and its reference is current."""

import re
import runpy
from pathlib import Path

import pytest

from scripted import Call

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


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
    if "set_result" not in request.tools:
        return "ok"
    schema = request.tools["set_result"]["parameters"]
    return Call("set_result", **valid_for(schema, schema))


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if examples(page)])
def test_the_examples_run(nb, model, name):
    model.respond = agreeable
    assert [nb.run(example).reply["status"] for example in examples(PAGES[name])]
    assert not model.refused


def test_links_lead_somewhere():
    broken = []
    for page in PAGES.values():
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            file = page.parent / target if target else page
            headings = (
                re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
                if anchor and file.exists()
                else []
            )
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            if not file.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []
    assert [
        name for name in PAGES if name not in "README.md" + PAGES["README.md"].read_text("utf-8")
    ] == []


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/write_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"]()
