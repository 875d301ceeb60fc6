"""The whole product in `jupyter console` and terminal IPython, in a pseudo-terminal."""

import io
import sys

import pytest

from browser import private_environment, require
from scripted import Call, ScriptedModel, Stall, Think

PROGRAMS = {
    "jupyter_console": ["--kernel=antigravity"],
    "IPython": ["--ext=antigravity_kernel"],
}
# After a plain Enter the console asks "is this complete?". On a busy machine it takes the end of
# that for the end of the cell, and then serves no `input()`.
ALT_ENTER = "\x1b\r"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_terminal_streams_asks_and_stops(program, tmp_path):
    require(program, "pexpect")
    import pexpect

    work = tmp_path / "work"
    work.mkdir()
    with ScriptedModel() as model:
        model.script(
            [Think("Easy."), Call("run_python", code="total = 6 * 7  # \x1b]0;title\x07")],
            ["Half \x1b]0;title\x07an answer", Stall()],
            Call("run_python", code="total = 0"),
        )
        env = private_environment(tmp_path) | model.env() | {"PROMPT_TOOLKIT_NO_CPR": "1"}
        arguments = ["-m", program, *PROGRAMS[program]]
        with pexpect.spawn(sys.executable, arguments, cwd=work, env=env, encoding="utf-8") as tty:
            tty.logfile_read = screen = io.StringIO()

            def enter(line):
                tty.expect(r"In \[[^\n]*\]: ")
                tty.send(line + ALT_ENTER)

            enter("from antigravity_kernel import agent; print('It is', 'loaded')")
            tty.expect_exact("It is loaded")
            enter("_ = agent.chat('Work it out.')")
            tty.expect_exact("total = 6 * 7  # ⟨ESC⟩]0;title⟨U+0007⟩")
            tty.expect_exact("deny): ")
            tty.sendline("y")
            tty.expect_exact("an answer")
            tty.sendintr()
            tty.expect_exact("stopped")

            enter("_ = agent.chat('Clear it.')")
            tty.expect_exact("deny): ")
            tty.sendintr()
            tty.expect_exact("stopped")

            enter("print('total is', total)")
            tty.expect_exact("total is 42")
            enter("exit")
            tty.expect(pexpect.EOF)
    assert "\x1b]0;title" not in screen.getvalue()
