"""The `antigravity-kernel` command, run as a user runs it."""

import json
import os
import subprocess
import sys

import pytest

from kernels import KERNELSPEC, environment
from real_model import require_runtime
from stand_in_hub import StandInHub


@pytest.fixture
def cli(tmp_path, model):
    def run(*words, **variables):
        env = environment(tmp_path / "home", model.env(), variables)
        command = [sys.executable, "-m", "antigravity_kernel", *map(str, words)]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return run


def broken(done):
    lines = (line.split(maxsplit=2) for line in done.stdout.splitlines())
    return {name: said for verdict, name, said in lines if verdict == "BROKEN"}


def test_the_doctor_passes_a_sound_installation(cli, model):
    cli("install")
    done = cli("doctor")
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("ok  ") == 8 and model.count == 1 and not model.refused
    assert model.requests[0].tools and "takes a tool" in done.stdout


def test_the_doctor_says_how_to_mend_each_part(cli, tmp_path):
    (fake := tmp_path / "harness").write_text("#!/bin/sh\necho no such library >&2\n")
    fake.chmod(0o755)
    (spec := tmp_path / "home/data/kernels/old").mkdir(parents=True)
    argv = [str(tmp_path / "deleted/python"), *KERNELSPEC["argv"][1:]]
    (spec / "kernel.json").write_text(json.dumps(KERNELSPEC | {"argv": argv}))
    (lab := tmp_path / "home/config/labconfig").mkdir(parents=True)
    (stale := tmp_path / "home/data/labextensions/antigravity-kernel").mkdir(parents=True)
    (stale / "package.json").write_text('{"version": "0.0.1"}')
    disabled = {"disabledExtensions": {"@jupyter-widgets/jupyterlab-manager": True}}
    (lab / "page_config.json").write_text(json.dumps(disabled))
    done = cli(
        "doctor",
        JUPYTER_PREFER_ENV_PATH=0,
        ANTIGRAVITY_HARNESS_PATH=fake,
        GEMINI_API_KEY="a-wrong-key-123456",
    )
    said = broken(done)
    assert done.returncode == 1 and "a-wrong-key" not in done.stdout
    assert "no such library" in said["harness"] and "ANTIGRAVITY_HARNESS_PATH" in said["harness"]
    assert "antigravity-kernel install --name old" in said["kernelspec"]
    assert "jupyter labextension enable" in said["widgets"]
    assert f"{stale} is of another version" in said["extension"]
    assert "GEMINI_API_KEY" in said["model"]

    assert cli("install", "--name", "old").returncode == 0
    said = broken(cli("doctor", GEMINI_API_KEY=None))
    assert set(said) == {"widgets", "key"} and "GEMINI_API_KEY" in said["key"]


def test_install_writes_the_wheels_kernelspec_with_this_python(cli, tmp_path):
    assert cli("install", "--prefix", tmp_path / "other env").returncode == 0
    folder = tmp_path / "other env/share/jupyter/kernels/antigravity"
    argv = [sys.executable, *KERNELSPEC["argv"][1:]]
    assert json.loads((folder / "kernel.json").read_text()) == KERNELSPEC | {"argv": argv}
    assert os.path.isabs(argv[0])
    assert (folder.parents[1] / "labextensions/antigravity-kernel/static/load.js").exists()
    assert "cannot name a kernel" in cli("install", "--name", "..").stderr
    (tmp_path / "file").touch()
    refused = cli("install", "--prefix", tmp_path / "file")
    assert refused.returncode == 1 and "--user or --prefix" in refused.stderr


def test_download_fetches_a_model_once(cli, tmp_path):
    require_runtime()
    with StandInHub() as hub:
        hub.add("owner/tiny", "tiny.litertlm", data := b"LITERTLM" + bytes(2_000_000))
        assert "(2 MB)" in cli("download", "local:owner/tiny", HF_ENDPOINT=hub.url).stdout
        again = cli("download", HF_ENDPOINT=hub.url, ANTIGRAVITY_MODEL="local:owner/tiny")
        assert "is ready" in again.stdout and len(hub.downloads) == 1
        assert [path.read_bytes() for path in tmp_path.rglob("*.litertlm")] == [data]
        assert "not a local model" in cli("download", "owner/tiny", HF_ENDPOINT=hub.url).stderr
