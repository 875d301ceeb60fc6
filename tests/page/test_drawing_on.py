"""What a turn draws on without naming it, and what it only seems to draw on."""

from editing import again, edit, insert, shown
from kernels import typed, wait_for
from scripted import Call

SPACER = "pass"


def play(nb, model, cells):
    """A cell is code, or a prompt and its replies. Each prompt is its cell's id."""
    replies = {cell[0]: cell[1:] for cell in cells if isinstance(cell, tuple)}

    def respond(request):
        return replies.get(typed(request)[-1], ["Well."])[-1 if request.results else 0]

    model.respond = respond
    nb.run("%agent allow run_python", "allow")
    for cell in cells:
        nb.run(*([cell[0]] * 2 if isinstance(cell, tuple) else [cell]))


def python(code):
    return Call("run_python", code=code)


def test_no_answer_outlasts_what_it_took_from(nb, model, folder):
    (folder / "n.txt").write_text("41")
    (folder / "top.txt").write_text("Gentoo")
    cells = [
        "prices = {'tea': 3.75}",
        SPACER,
        ("How much is a cup of tea?", "3.75"),
        "/clear",
        ("Please show the count", python("open('n.txt').read()"), "Here you are."),
        ("Is the count high?", "No."),
        "/clear",
        ("Please read @n.txt", "Noted."),
        ("Is the figure even?", "No."),
        "/clear",
        ("Please assume a low rate", "Noted."),
        ("Which rate do we assume?", "A low one."),
        "/clear",
        ("Which species is heaviest?", python("open('top.txt').read()"), "Gentoo is."),
        ("Please add two and two", python("2 + 2"), "Four."),
        ("Please write the summary", "Gentoo leads."),
        "/clear",
        ("Please add three and three", python("3 + 3"), "Six."),
        ("Please double that", python("6 * 2"), "Twelve."),
        "/clear",
        ("Please say hello", "Hello."),
        "/clear",
        "rows = [1] * 41",
        "len(rows)",
        "rows = [1] * int(open('n.txt').read())",
        "len(rows)",
        SPACER,
        ("Did we lose any?", "No."),
    ]
    play(nb, model, cells)
    assert again(nb, model) == []
    (folder / "n.txt").write_text("40")
    (folder / "top.txt").write_text("Adelie")
    edit(nb, "3.75", "4.25")
    edit(nb, "a low rate", "a high rate")
    insert(nb, "Please double that", "inserted", "Please name a number")
    asked = again(nb, model)
    prompts = [cell[0] for cell in cells if isinstance(cell, tuple)]
    assert [prompt for prompt in prompts if "replayed from" in shown(nb, prompt)] == [
        "Please add two and two",
        "Please add three and three",
        "Please say hello",
    ], asked


def test_the_clock_imports_and_installs_cost_nothing_in_any_run_all(nb, model, folder):
    install = "print(open('log.txt').read()); print({'ab', 'cd', 'ef', 'gh'})"
    (folder / "log.txt").write_text("Collecting tqdm\nSuccessfully installed tqdm-4.67.1")
    cells = [
        "import datetime, time\nfrom statistics import mean\nstart = time.time()",
        "now = datetime.datetime.now()",
        "for n in range(3):\n    t = time.time()",
        ("Now, what is a median?", "To start with, no mean."),
        "xs = [5, 6]\nxs",
        "%%time\ntotal = sum(xs)",
        (
            "Please get ready",
            python(install),
            f"I counted {', '.join(map(str, range(10, 1000)))} rows.",
        ),
    ]
    play(nb, model, cells)
    (folder / "log.txt").write_text("Requirement already satisfied: tqdm in /somewhere")
    edit(nb, "from statistics import mean\n", "")
    edit(nb, "6]\nxs", "6]\nxs\nys = xs")
    asked = model.count
    nb.save()
    nb.run_all()  # with no restart
    assert model.count == asked

    # An autosave writes the cells as Run All has cleared them, while the first is still running.
    nb.save()
    nb.restart()
    first = nb.start("""
        import os, time
        from antigravity_kernel.notebook.session import notebook_session
        notebook_session._warming.join()  # which reads the file
        open("read", "w").close()
        while not os.path.exists("saved"): time.sleep(0.02)
    """)
    wait_for((folder / "read").exists, 60)
    nb.outputs.clear()
    nb.save()
    assert "replies" not in nb.path.read_text()
    (folder / "saved").touch()
    nb.finish(first)
    nb.run_all()
    assert model.count == asked, nb.outputs
