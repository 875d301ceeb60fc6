"""Files as Windows and Excel save them, through every tool and setting that reads one."""

import json

from scripted import Call
from turns import use

TABLE = "name;city\r\nJosé;Zürich\r\nRenée;Genève\r\n"
SAVED = {
    "plain.csv": ("utf-8", ""),
    "marked.csv": ("utf-8", "\ufeff"),
    "excel.csv": ("cp1252", ""),
    "unicode.csv": ("utf-16-le", "\ufeff"),
    "big-endian.csv": ("utf-16-be", "\ufeff"),
    "unmarked.csv": ("utf-16-le", ""),
}


def save(folder):
    for name, (encoding, bom) in SAVED.items():
        (folder / name).write_bytes((bom + TABLE).encode(encoding))


def holds(folder, text):
    return all(
        (folder / name).read_bytes() == (bom + text).encode(encoding)
        for name, (encoding, bom) in SAVED.items()
    )


def test_every_reader_gives_the_same_text(nb, model, folder):
    save(folder)
    (folder / "GEMINI.md").write_text("Réponds en français.\r\n", "utf-16")
    (folder / "AGENTS.md").write_text("Prüfe die Maße.", "cp1252")
    (skill := folder / ".agents/skills/units").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\r\ndescription: Größen\r\n---\r\nIn m².", "utf-16")
    (folder / ".env").write_text("CITY=Zürich\n", "utf-16")
    (folder / "model.bin").write_bytes(bytes(range(256)) + bytes(8))
    nb.run("Compare all of " + " ".join(f"@{name}" for name in SAVED))
    request = model.requests[-1]
    assert request.prompt.count("name;city\nJosé;Zürich\nRenée;Genève\n") == len(SAVED)
    assert all(text in request.system for text in ("en français.", "die Maße.", "units: Größen"))

    views = [Call("view_file", AbsolutePath=name) for name in (*SAVED, ".env", "model.bin")]
    search = Call("grep_search", SearchPath=".", Query="Zürich$", IsRegex=True, MatchPerLine=True)
    (*pages, env, binary, found), _ = use(nb, model, *views, search, answers=["y"])
    assert all("2: José;Zürich" in page for page in pages) and "CITY=Zürich" in env
    assert "Read it with code" in binary
    matches = [(m["line_number"], m["line_content"]) for m in map(json.loads, found.splitlines())]
    assert matches == [(2, "José;Zürich")] * len(SAVED)


def test_a_change_keeps_the_encoding_and_the_line_ends_and_undo_the_bytes(nb, model, folder):
    save(folder)
    nb.run("%agent policy allow-all")
    edit = {"TargetContent": "Zürich\nRenée", "ReplacementContent": "Köln\nZoë"}
    calls = [Call("replace_file_content", TargetFile=name, **edit) for name in SAVED]
    calls += [Call("write_to_file", TargetFile=n, CodeContent="Ñu;€", Append=True) for n in SAVED]
    calls += [Call("write_to_file", TargetFile="excel.csv", CodeContent="東京", Append=True)]
    results, _ = use(nb, model, *calls)
    assert "cp1252, which has no '東'" in results[-1]
    assert holds(folder, "name;city\r\nJosé;Köln\r\nZoë;Genève\r\nÑu;€\r\n")
    nb.run("%agent undo")
    assert holds(folder, TABLE)

    use(
        nb,
        model,
        *(Call("write_to_file", TargetFile=n, CodeContent="é", Overwrite=True) for n in SAVED),
    )
    assert holds(folder, "é\r\n")
