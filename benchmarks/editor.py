"""Times the ACP server as the official client sees it, with a scripted model that never waits.

python benchmarks/editor.py
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from editors import Editor
from kernels import environment
from scripted import Call, Chunks, ScriptedModel


def timed(work, *arguments):
    started = time.perf_counter()
    value = work(*arguments)
    return (time.perf_counter() - started) * 1000, value


def main():
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel(keep=False) as model:
        (folder := Path(scratch, "project")).mkdir()
        start, editor = timed(Editor, environment(Path(scratch, "home"), model.env()))
        opening, session = timed(editor.new, folder)
        first, _ = timed(editor.say, session, "Hello")
        print(f"initialize {start:.0f} ms, new session {opening:.0f} ms, first turn {first:.0f} ms")
        warm = [timed(editor.say, session, f"Turn {n}")[0] for n in range(30)]
        print(f"warm turn: {statistics.median(warm):.1f} ms (median of {len(warm)})")
        for count in (2_000, 20_000):
            pieces = [f"word{n} " for n in range(count)]
            model.script(*[Chunks(pieces)] * 5)
            runs = [timed(editor.say, session, "Go on") for _ in range(5)]
            assert all(view.text == "".join(pieces) for _, view in runs)
            taken, view = sorted(runs, key=lambda run: run[0])[2]
            print(f"{count:,} chunks: {taken:.0f} ms in {len(view.updates)} updates (median of 5)")
        (folder / "notes.txt").write_text("tea costs three\n" * 20)
        for count in (10, 100):
            model.script([Call("view_file", AbsolutePath="notes.txt")] * count, "Done.")
            taken, _ = timed(editor.say, editor.new(folder), "Read on")
            print(f"{count} file reads in a new session: {taken:.0f} ms")
        for size in (100, 1000):
            prompt = "Please sum up this report. " * (size * 1000 // 27)
            taken, _ = timed(editor.say, editor.new(folder), prompt)
            print(f"{size:,} kB of prompt in a new session: {taken:.0f} ms")
        editor.quit()


if __name__ == "__main__":
    main()
