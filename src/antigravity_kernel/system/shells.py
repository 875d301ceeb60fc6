"""The shell that runs commands: PowerShell on Windows, and bash elsewhere."""

import os
import shutil
import sys

LANGUAGE = "powershell" if sys.platform == "win32" else "bash"

# Windows PowerShell would write in the console's code page. A locked-down one refuses the change.
_WRITE_UTF_8 = "try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new() } catch {}; "


def command_line(command: str) -> list[str]:
    if sys.platform != "win32":
        return [shutil.which("bash") or "/bin/sh", "-c", command]
    # By its whole path, because Windows looks for a program in the working folder before PATH.
    folder = os.path.join(os.environ["SYSTEMROOT"], "System32", "WindowsPowerShell", "v1.0")
    program = os.path.join(folder, "powershell.exe")
    return [program, "-NoProfile", "-NonInteractive", "-Command", _WRITE_UTF_8 + command]


def find_program(name: str, search_path: str | None) -> str | None:
    """Only on the search path. On Windows, `which` would take one from the working folder."""
    if sys.platform != "win32":
        return shutil.which(name, path=search_path)
    folders = (search_path or os.environ.get("PATH", "")).split(os.pathsep)
    endings = os.environ.get("PATHEXT", ".EXE;.BAT;.CMD").lower().split(os.pathsep)
    names = [name] if name.lower().endswith(tuple(endings)) else [name + each for each in endings]
    paths = (os.path.join(folder, each) for folder in folders if folder for each in names)
    return next(filter(os.path.isfile, paths), None)
