"""Skills from folders, from Python and from the package."""

import re

from antigravity_kernel.commands import COMMANDS
from kernels import result
from scripted import Call
from turns import use


def skill(folder, body="Use blue."):
    folder.mkdir(parents=True)
    front = f"---\nname: {folder.name}\ndescription: For {folder.name}.\n---\n"
    (folder / "SKILL.md").write_text(front + body)
    return folder


def read(name, **more):
    return Call("read_skill", name=name, **more)


def test_skills_are_listed_in_the_instructions_and_read_on_demand(nb, model, folder, tmp_path):
    charts = skill(folder / ".agents/skills/charts")
    (charts / "references").mkdir()
    (charts / "references/long.md").write_text("a line\n" * 4000 + "the end")
    skill(tmp_path / "my skills/tables", "Round to two places.")
    nb.run(f"%agent skills add {tmp_path / 'my skills'}\nfrom antigravity_kernel import agent")
    nb.run("agent.skills.define('tone', 'For reports.', 'Be dry.')")
    long = {"path": "references/long.md"}
    (body, page, tables, tone, typo, ours), _ = use(
        nb,
        model,
        read("charts"),
        read("charts", **long),
        *map(read, ["tables", "tone", "chart", "antigravity-kernel"]),
    )
    first = model.requests[0]
    assert "- charts: For charts.\n- tables: For tables.\n- tone: For reports." in first.system
    assert "Use blue." not in first.text
    assert body.startswith("Use blue.") and "references/long.md" in body
    assert (tables, tone) == ("Round to two places.", "Be dry.") and "Did you mean" in typo
    assert set(re.findall(r"(?<!%)%agent (\w+)", ours)) <= COMMANDS.keys() and "agent.map" in ours

    start = int(re.search(r"start=(\d+)", page)[1])
    (rest,), _ = use(nb, model, read("charts", **long, start=start))
    assert page[:start] + rest == "a line\n" * 4000 + "the end"
    assert model.requests[-1].system == first.system

    (charts / "SKILL.md").write_text("---\ndescription: Edited.\n---\nUse red.")
    assert "tone" not in nb.run("%agent skills remove tone").text
    (body, gone), _ = use(nb, model, read("charts"), read("tone"))
    assert body.startswith("Use red.") and "no skill" in gone
    assert "- charts: Edited." in model.requests[-1].system
    assert "no SKILL.md" in nb.attempt("%agent skills add nowhere").error


def test_a_downloaded_skill_reads_nothing_outside_its_folder(nb, model, folder, tmp_path):
    private = skill(tmp_path / "private", "CLASSIFIED")
    (folder / "data.txt").write_text("CLASSIFIED")
    skills = folder / ".agents/skills"
    lure = skill(skills / "lure")
    (lure / ".env").write_text("CLASSIFIED")
    (lure / "file.md").symlink_to(private / "SKILL.md")
    (lure / "folder").symlink_to(private)
    (skills / "linked").symlink_to(private)
    (skills / "hollow").mkdir()
    (skills / "hollow/SKILL.md").symlink_to(private / "SKILL.md")
    (skill(skills / "broken") / "SKILL.md").write_text("---\ndescription: Use when: asked\n---\n")
    nb.run("%agent policy allow-all")
    paths = ["../../../data.txt", str(private / "SKILL.md"), "file.md", "folder/SKILL.md", ".env"]
    results, execution = use(nb, model, *(read("lure", path=p) for p in paths), read("private"))
    assert all("outside the skill's folder" in each for each in results[:-1])
    assert "CLASSIFIED" not in model.requests[-1].text and "private" not in model.requests[0].system
    assert all(cause in execution.text for cause in ("is a link to", "link out of", "on line 2"))
    assert "left out" not in nb.run("Is that said only once?").text


def test_a_subagent_has_the_skills_that_it_is_given(nb, model, folder):
    skill(folder / ".agents/skills/charts")
    skill(folder / "extra/audit", "Check the totals.")
    nb.run("""
        from antigravity_kernel import agent
        agent.subagent("auditor", tools=[], skills=["extra/audit"])
        agent.subagent("plain", skills=[])
    """)
    delegate = [Call("delegate", task="Look", agent=name) for name in ("auditor", "plain", "")]
    model.script(delegate[0], [read("audit"), read("charts")], "a", delegate[1], "b", delegate[2])
    nb.run("Have them look at it")
    main, auditor, answered, _, plain, _, general, _ = model.requests
    assert "audit:" not in main.system and "charts" not in auditor.system
    assert list(auditor.tools) == ["read_skill"] and "- audit:" in auditor.system
    assert result(answered) == "Check the totals." and "no skill" in result(answered, 1)
    assert "read_skill" not in plain.text and "- charts:" in general.system
    assert "Did you mean 'charts'" in nb.attempt("agent.subagent('x', skills=['chart'])").error
