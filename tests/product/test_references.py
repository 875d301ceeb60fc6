"""`@` references through each way in, and relative paths after `%cd`."""

from kernels import wait_for

IMPORT = "from antigravity_kernel import agent\n"


def test_every_way_in_refuses_the_same_files(nb, model, folder):
    (folder / "private").mkdir()
    for name in ("../outside.txt", ".hidden", "private/pay.csv", "judged.txt"):
        (folder / name).write_text("not for the model")
    (folder / "link.txt").symlink_to(folder / ".hidden")
    (folder / "open.txt").write_text("for the model")
    nb.run(IMPORT + "agent.deny('*')\nagent.deny('view_file', 'private/*')")
    nb.run("agent.deny('view_file', when=lambda call: 'judged' in call.summary)")
    names = ["../outside.txt", ".hidden", "link.txt", "private/pay.csv", "judged.txt"]
    for name in names:
        for way in ("Look at @{} now", "agent.chat('See @{}')"):
            assert "so nothing was sent" in nb.attempt(way.format(name)).error
    nb.run(f"timers = [agent.every(0.01, 'See @' + name) for name in {names}]")
    wait_for(lambda: nb.value("all(timer.ended for timer in timers)"))
    assert all("nothing was sent" in e for e in nb.value("[t.firings[0].error for t in timers]"))
    assert not model.count

    nb.run("timer = agent.every(0.01, lambda: 'See @.hidden', limit=1)")
    wait_for(lambda: nb.value("timer.ended"))
    assert "is not attached" in nb.value("timer.firings[0].printed.text")
    nb.run("Look at @open.txt now")
    assert "for the model" in model.requests[-1].prompt
    assert not any("not for the model" in request.text for request in model.requests)
    offered = {each.removeprefix("%%agent\n@") for each in nb.complete("%%agent\n@./")}
    assert offered == {"./open.txt", "./private/"}


def test_after_cd_a_path_means_what_it_means_to_python(nb, model, folder):
    inner = folder / "2025"
    (inner / "units").mkdir(parents=True)
    (inner / "units/SKILL.md").write_text("---\ndescription: Units.\n---\nUse metres.")
    for name, text in {
        "data.csv": "old",
        "2025/data.csv": "new",
        "notes.md": "",
        "2025/q1.txt": "",
    }.items():
        (folder / name).write_text(text)
    nb.run(IMPORT + "%cd 2025")
    shown = nb.run("Compare @data.csv with @../data.csv and @notes.md").text
    prompt = model.requests[-1].prompt
    assert "name='data.csv'>\nnew" in prompt and "name='../data.csv'>\nold" in prompt
    assert f"working folder is now {inner}," in prompt and "Did you mean @../notes.md?" in shown
    assert nb.complete("%%agent\n@q1") == ["%%agent\n@q1.txt"]

    nb.run("%agent export\nagent.ask('Hello')\n%agent save\nagent.skills.add('units')")
    assert (inner / "conversation.md").exists() and (inner / "recordings.json").exists()
    nb.run("watch = agent.watch('*.txt', 'What changed?', limit=1)\n%cd ..")
    (inner / "q1.txt").write_text("changed")
    wait_for(lambda: nb.value("watch.ended"))
    assert model.requests[-1].prompt.endswith("- 2025/q1.txt")
    nb.run("Where are we now?")
    assert f"working folder is now {folder}," in model.requests[-1].prompt

    (folder.parent / "data.csv").write_text("outside")
    nb.run("%cd ..")
    assert "outside the workspace" in nb.attempt("Look at @data.csv now").error
    nb.run("agent.add_folder('.')")
    nb.run("Look at @data.csv now")
    assert "name='data.csv'>\noutside" in model.requests[-1].prompt


def test_a_reference_that_attaches_something_else_or_nothing_says_so(nb, model, folder):
    (folder / "my sales.csv").touch()
    nb.run("import pandas as pd\ndf = pd.DataFrame({'price': [4711]})")
    shown = nb.run('Compare @dff, @df.prise, @df.values, @"my sale.csv" and @df.head()').text
    for note in ("mean @df?", "mean @df.price?", 'mean @"my sales.csv"?', "would run code"):
        assert note in shown
    assert "@df.head() is not run" in shown
    attached = model.requests[-1].prompt.partition("<attached")[2]
    assert "4711" in attached and "Return the first" not in attached
    assert "attaches" not in nb.run("%%agent\nMail ada@example.com that a @ b works").text
