"""Windows has many names for one file, and names that are no file. The gate needs one name."""

import ntpath
import re

# `\\?\C:\x`, `\\.\C:\x` and `\??\C:\x` are all `C:\x`, and `\\?\UNC\host` is `\\host`.
_PREFIX = re.compile(r"\A\\(?:\\[?.]|\?\?)\\(?:(?=[a-z]:\\)|(UNC\\))", re.IGNORECASE)
_DEVICE = re.compile(r"\\\\[?.](\\|\Z)|([a-z]:)?\\\?\?\\", re.IGNORECASE)


def ordinary(start: str, text: str) -> str:
    """The whole path as Explorer would show it, from a folder. No file is touched.

    Links, short names and letter case are left for `realpath`.
    """
    text = _PREFIX.sub(lambda found: "\\\\" if found[1] else "", text.replace("/", "\\"))
    path = ntpath.abspath(ntpath.join(start, text))  # which turns `data\NUL` into `\\.\NUL`
    if _DEVICE.match(path):
        raise ValueError("it names a device")
    names = ntpath.splitdrive(path)[1].split("\\")
    if any(":" in name for name in names):
        raise ValueError("a colon names a hidden stream of a file")
    if any(name.endswith((".", " ")) for name in names):
        raise ValueError("a name in it ends in a dot or a space")
    return ntpath.normpath(path)


def share_of(path: str) -> str:
    """The network share that an ordinary path is on, if any."""
    drive = ntpath.splitdrive(path)[0]
    return drive.casefold() if drive.startswith("\\\\") else ""
