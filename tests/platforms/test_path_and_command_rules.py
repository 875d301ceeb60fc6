"""How Windows's names for a file, and PowerShell's for a command, meet the rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.core.permissions.patterns import covers
from antigravity_kernel.system.windows_paths import ordinary, share_of

START = r"C:\work"
PIECES = ["\\", "/", "?", ".", "..", "C:", "UNC", "a", " ", ":", "\\\\?\\", "\\\\.\\", "\\??\\"]


@pytest.mark.parametrize(
    "name",
    [
        "data/a.csv",
        r"x\..\data\.\a.csv",
        r"\work\data\a.csv",
        r"C:data\a.csv",
        r"\\?\C:\work\data\a.csv",
        "//./C:/work/data/a.csv",
        r"\??\C:\work\data\a.csv",
    ],
)
def test_a_file_has_one_ordinary_name(name):
    assert ordinary(START, name) == r"C:\work\data\a.csv"


@pytest.mark.parametrize(
    "name",
    [r"\\.\pipe\x", r"\\?\GLOBALROOT\Device\x", r"\\.\C:", "key.pem::$DATA", "a.txt:b", r"a \b"],
)
def test_what_is_no_ordinary_file_is_refused(name):
    with pytest.raises(ValueError, match=r"device|stream|ends in"):
        ordinary(START, name)


def test_a_share_is_known_however_it_is_written():
    names = [r"\\nas\Team\a", "//NAS/team/a", r"\\?\UNC\nas\team\a"]
    assert {share_of(ordinary(START, name)) for name in names} == {r"\\nas\team"}
    assert share_of(ordinary(START, "a")) == ""


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_an_ordinary_name_stays_as_it_is(name):
    try:
        path = ordinary(START, name)
    except ValueError:
        return
    assert ordinary(START, path) == path and not path.startswith(("\\\\?\\", "\\\\.\\"))


@pytest.mark.parametrize(
    "command", ["GIT Push x", "git.exe push x", "& 'git' push x", "g`it \u201cpush\u201d x"]
)
def test_a_denial_holds_for_powershell_s_other_spellings(command):
    assert covers("command", "git push *", command, allows=False, system="win32")
    assert not covers("command", "git pull *", command, allows=False, system="win32")


@pytest.mark.parametrize("rest", ["; rm x", "(rm x)", "@(rm x)", "$env:X", "2> x", "\rrm x", "{x}"])
def test_an_allowance_covers_one_powershell_command(rest):
    assert covers("command", "git *", "git log 'a b'", allows=True, system="win32")
    assert not covers("command", "git *", f"git log {rest}", allows=True, system="win32")


def test_a_path_s_letter_case_counts_only_where_the_system_tells_it_apart():
    def denied(pattern, system):
        return covers("path", pattern, "Private/new.CSV", allows=False, system=system)

    assert denied(r"private\*.csv", "win32") and denied("private/*.csv", "darwin")
    assert not denied("private/*.csv", "linux")
