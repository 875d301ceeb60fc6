"""SKILL.md as editors save it."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.errors import UsageError
from antigravity_kernel.tools.skills.files import Skill, read_skill

CLEAN = "---\nname: charts\ndescription: For café charts.\n---\nUse blue.\n\n---\n\nAlways.\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="SKILL.md"):
        (tmp_path / "charts").mkdir(exist_ok=True)
        (tmp_path / "charts" / name).write_bytes(text.encode())
        return read_skill(tmp_path / "charts")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n---\nUse", "\n--- \n\nUse").rstrip(),
        CLEAN.replace("name: charts\n", "metadata:\n  version: 1.0\n"),
        CLEAN.replace("For café charts.", ">\n  For café\n  charts."),
        CLEAN.replace("description: For café charts.", 'Description: "For café charts."'),
    ],
)
def test_a_skill_reads_the_same_however_it_is_saved(read, tmp_path, text):
    body = "Use blue.\n\n---\n\nAlways."
    assert read(text) == Skill("charts", "For café charts.", body, tmp_path / "charts")


def test_the_file_s_name_may_be_in_lower_case(read):
    assert read(CLEAN, "skill.md").name == "charts"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Charts\n", "between two `---` lines"),
        (CLEAN.replace("For", "Use for:"), "on line 3"),
        (CLEAN.replace("description", "about"), "needs a description"),
        (CLEAN.replace("For café charts.", "[a, b]"), "must each be text"),
        (CLEAN.replace("For", "[" * 5000), "not valid YAML"),
        (CLEAN + "x" * 200_000, "limit of 200 kB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_skill_that_is_wrong_is_refused_with_its_file_and_cause(read, text, cause):
    with pytest.raises(UsageError, match=f"SKILL.md.*{cause}"):
        read(text)


@given(
    st.text(st.characters(categories=["L", "N", "P", "Zs"], max_codepoint=0xFFFF)).filter(str.strip)
)
def test_a_quoted_description_comes_back_on_one_line(read, description):
    text = CLEAN.replace("For café charts.", json.dumps(description))
    assert read(text).description == " ".join(description.split())


@given(st.text("ab:-[]{}&*!|>'\"#\n \t\0"))
def test_any_front_matter_is_a_skill_or_a_usage_error(read, front):
    with suppress(UsageError):
        assert read(f"---\ndescription: x\n{front}\n---\nBody").description
