"""Convert a ChatML model from the Hugging Face Hub to a .litertlm file, for the tests.

    python scripts/convert_model.py HuggingFaceTB/SmolLM2-135M-Instruct

The last line of the output is the file's path. A file that is already there is reused.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

FOLDER = Path.home() / ".cache" / "antigravity-kernel" / "test-models"
# SmolLM2's own template knows no tools.
TEMPLATE = Path(__file__).resolve().with_name("chat_template.jinja")
TORCH = "torch==2.13.0"
CONVERTER = [
    "litert-torch==0.10.0",
    "transformers==5.23.0",
    "tensorflow-cpu==2.22.1; platform_machine == 'x86_64' or platform_machine == 'AMD64'",
    "tensorflow==2.22.1; platform_machine != 'x86_64' and platform_machine != 'AMD64'",
]


def run(*argv: str | Path) -> None:
    subprocess.run(argv, check=True, stdout=sys.stderr)


def convert(model: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as name:
        scratch = Path(name)
        venv.create(scratch / "venv", with_pip=True)
        programs = scratch / "venv" / ("Scripts" if os.name == "nt" else "bin")
        python = programs / "python"
        # pip takes a CPU build of torch where its settings offer one. uv is faster for the rest.
        run(python, "-m", "pip", "install", "-q", "--no-compile", "--no-deps", TORCH, "uv")
        run(python, "-m", "uv", "pip", "install", "-q", "--no-config", TORCH, *CONVERTER)
        run(
            programs / "litert-torch",
            "export_hf",
            model,
            scratch / "out",
            "--prefill_lengths=128",
            "--cache_length=4096",
            # This model type makes the runtime parse <tool_call> blocks.
            "--litert_lm_model_type_override=qwen2p5",
            "--use_jinja_template=True",
            f"--jinja_chat_template_override={TEMPLATE}",
            "--experimental_lightweight_conversion=True",
        )
        (scratch / "out" / "model.litertlm").replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="its id on the Hub")
    model = parser.parse_args().model
    target = FOLDER / f"{model.replace('/', '--')}.litertlm"
    if not target.exists():
        convert(model, target)
    print(target)


if __name__ == "__main__":
    main()
