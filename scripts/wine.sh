#!/usr/bin/env bash
# Runs tests in Windows's Python, with the Windows build of the harness, under Wine.
#
#   scripts/wine.sh FOLDER [PYTEST ARGUMENTS]
#
# The first run builds the environment in FOLDER. It needs uv, micromamba, and Debian's packages
# wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
folder=$(realpath -m "${1:?Name a folder for the environment.}")
shift
cd "$(dirname "$0")/.."
python=$folder/python
export WINEPREFIX=$folder/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="
export LC_ALL=C.UTF-8 # or Wine cannot name a file outside ASCII
unset PYTHONPATH VIRTUAL_ENV
trap 'wineserver --kill || true' EXIT # of this prefix alone

build() {
  mkdir -p "$folder"
  # Python 3.12 makes calls that Wine 8 lacks.
  [[ -e $python/python.exe ]] || micromamba create --yes --quiet --platform win-64 \
    --prefix "$python" --override-channels --channel conda-forge python=3.11
  wine winecfg -v win10
  # Go and Rust get random numbers from a library that Wine 8 lacks too.
  x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
  return SystemFunction036(data, size);
}
C
  # This ipykernel is of those that choose an event loop which cannot start a process.
  uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
    --target "$python/Lib/site-packages" --requirements pyproject.toml "ipykernel==6.31.*" \
    hypothesis nbformat "numpy<2" pandas playwright pytest pytest-timeout pytest-xdist
  touch "$folder/built"
}

[[ -e $folder/built ]] || build
windows() { winepath --windows "$1"; }
uv pip install --quiet --no-deps --reinstall --target "$python/Lib/site-packages" .
cp -r "$python/Lib/site-packages/share" "$python" # where Jupyter looks for the kernelspec
WINEPATH="$(windows "$python");$(windows "$python/Library/bin")"
export WINEPATH
# Python under Wine needs pipes for its standard streams.
: | wine "$python/python.exe" -m pytest -p no:cacheprovider "${@:-tests/platforms}" 2>&1 | cat
