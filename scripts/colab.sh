#!/usr/bin/env bash
# Installs this project among Colab's packages, says which of them moved, and runs tests in a
# kernel of Colab's own class.
#
#   scripts/colab.sh BACKEND_INFO COLABTOOLS FOLDER [PYTEST ARGUMENTS]
#
# The first two are checkouts of googlecolab/backend-info and googlecolab/colabtools. The first run
# builds the environment in FOLDER. It needs uv and Colab's version of Python, which COLAB_PYTHON
# can name. The tests themselves run in the environment that is active.
set -euo pipefail
backend_info=$(realpath "${1:?Name a checkout of backend-info.}")
colabtools=$(realpath "${2:?Name a checkout of colabtools.}")
folder=$(realpath -m "${3:?Name a folder for the environment.}")
shift 3
cd "$(dirname "$0")/.."
python=$folder/venv/bin/python

# What Colab's kernel imports, what our tests use, and libraries that are built on protobuf.
wanted=(
  ipykernel ipython ipywidgets ipython-genutils jupyter-server portpicker httplib2 anywidget pip
  pandas matplotlib openai google-genai google-generativeai google-cloud-bigquery
)

build() {
  local version
  version=$(sed -nE 's/^Python ([0-9]+\.[0-9]+).*/\1/p' "$backend_info/os-info.txt")
  uv venv --quiet --clear --python "${COLAB_PYTHON:-$version}" "$folder/venv"
  grep -E '^[A-Za-z0-9_.-]+==' "$backend_info/pip-freeze.txt" >"$folder/pins.txt"

  # Given the whole list as its last result, uv keeps every pin that it can.
  cp "$folder/pins.txt" "$folder/resolved.txt"
  uv pip compile --quiet --python "$python" pyproject.toml --output-file "$folder/resolved.txt"
  tr 'A-Z_' 'a-z-' <"$folder/pins.txt" | awk -F== '
    NR == FNR { pinned[$1] = $2; next }
    $1 in pinned && pinned[$1] != $2 { print "Moves " $1 " from " pinned[$1] " to " $2 }
  ' - "$folder/resolved.txt"

  # Colab already has those of our dependencies that are on its list.
  grep -iFxf <(tr _ - <"$folder/pins.txt") "$folder/resolved.txt" >"$folder/shared.txt"
  uv pip install --quiet --python "$python" --constraints "$folder/pins.txt" \
    --requirements "$folder/shared.txt" "${wanted[@]}"
  uv pip install --quiet --python "$python" --no-deps "$colabtools"

  # As the manual says to.
  "$python" -m pip install --quiet --no-compile --editable .
  "$python" -m pip install --quiet --no-compile "$(grep '^protobuf==' "$folder/pins.txt")"
  touch "$folder/built"
}

export PYTHONPATH=$PWD/src
[[ -e $folder/built ]] || build
export ANTIGRAVITY_TEST_KERNEL_PYTHON=$python
export ANTIGRAVITY_TEST_KERNEL_OPTIONS="--IPKernelApp.kernel_class=google.colab._kernel.Kernel
  --IPKernelApp.extensions=google.colab"
export NO_GCE_CHECK=true # Google's libraries are not to look for a metadata server
pytest "${@:-tests/platforms}"
