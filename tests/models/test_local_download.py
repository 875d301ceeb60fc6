import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.errors import SetupError
from antigravity_kernel.models.local import fetch, machine, needed
from antigravity_kernel.models.local.files import GEMMA_LARGE, GEMMA_SMALL, Remote, source_of
from real_model import require_runtime
from stand_in_hub import StandInHub

MIB = 1 << 20
DATA = b"LITERTLM" + random.Random(0).randbytes(3 * MIB)
NAME = "local:acme/tiny"


@pytest.fixture
def hub(monkeypatch):
    require_runtime()
    with StandInHub() as hub:
        hub.add("acme/tiny", "tiny.litertlm", DATA)
        monkeypatch.setenv("HF_ENDPOINT", hub.url + "/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield hub


def quiet(done, total):
    pass


def with_memory(monkeypatch, size):
    monkeypatch.setattr(machine, "cgroup_limits", lambda root: [int(size)])
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=64e9))


def test_nothing_is_downloaded_before_consent_and_nothing_is_asked_afterwards(hub, tmp_path):
    download = needed(NAME, tmp_path)
    assert (download.repo, download.file) == ("acme/tiny", "tiny.litertlm")
    assert download.size == len(DATA)
    assert not hub.downloads and not list(tmp_path.iterdir())

    seen = []
    fetch(download, lambda *step: seen.append(step))
    assert download.path.read_bytes() == DATA
    assert seen == sorted(seen) and len(seen) > 2
    assert (seen[0], seen[-1]) == ((0, len(DATA)), (len(DATA), len(DATA)))

    hub.requests.clear()
    assert needed(NAME, tmp_path) is None
    fetch(download, quiet)
    assert not hub.requests


def test_a_cut_connection_is_taken_up_where_it_broke(hub, tmp_path):
    hub.cuts = [MIB, MIB]
    download = needed(NAME, tmp_path)
    fetch(download, quiet)
    assert download.path.read_bytes() == DATA
    assert [h["Range"] for h in hub.downloads] == [None, f"bytes={MIB}-", f"bytes={2 * MIB}-"]


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_download_that_stalls_says_so_and_resumes_later(hub, tmp_path, honours_ranges):
    hub.cuts = [MIB, 0]
    with pytest.raises(SetupError, match=r"stopped at 33%.*resume"):
        fetch(needed(NAME, tmp_path), quiet)
    hub.honours_ranges = honours_ranges
    download = needed(NAME, tmp_path)
    assert download.received == MIB
    fetch(download, quiet)
    assert download.path.read_bytes() == DATA


def test_an_interrupted_download_is_not_joined_to_a_newer_version(hub, tmp_path):
    def interrupt(done, total):
        if done >= MIB:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(needed(NAME, tmp_path), interrupt)
    assert needed(NAME, tmp_path).received == MIB
    newer = DATA[:8] + DATA[8:][::-1]
    hub.add("acme/tiny", "tiny.litertlm", newer)
    download = needed(NAME, tmp_path)
    fetch(download, quiet)
    assert download.path.read_bytes() == newer
    assert not list(tmp_path.rglob("*.part"))


def test_a_damaged_download_is_not_kept(hub, tmp_path):
    download = needed(NAME, tmp_path)
    hub.blobs[download.sha256] = DATA[:-1] + b"?"
    with pytest.raises(SetupError, match="damaged"):
        fetch(download, quiet)
    assert needed(NAME, tmp_path).received == 0


def test_two_notebooks_do_not_write_one_file(hub, tmp_path):
    download = needed(NAME, tmp_path)

    def meanwhile(done, total):
        with pytest.raises(SetupError, match="Another notebook"):
            fetch(download, quiet)

    fetch(download, meanwhile)
    assert download.path.read_bytes() == DATA


def test_a_gated_model_needs_a_token_which_only_the_hub_sees(hub, tmp_path, monkeypatch):
    hub.gated["acme/tiny"] = "hf_test"
    with pytest.raises(SetupError, match=r"gated.*HF_TOKEN"):
        needed(NAME, tmp_path)
    monkeypatch.setenv("HF_TOKEN", "“hf_test”")
    with pytest.raises(SetupError, match="Copy it again"):
        needed(NAME, tmp_path)
    monkeypatch.setenv("HF_TOKEN", "hf_test\n")
    fetch(needed(NAME, tmp_path), quiet)
    assert [h["Authorization"] for h in hub.downloads] == [None]


def test_the_general_file_is_chosen_and_any_other_can_be_named(hub, tmp_path):
    hub.add("acme/tiny", "tiny-web.litertlm", DATA)
    hub.add("acme/tiny", "../outside.litertlm", DATA)
    assert needed(NAME, tmp_path).file == "tiny.litertlm"
    assert needed(f"{NAME}:tiny-web.litertlm", tmp_path).file == "tiny-web.litertlm"
    hub.add("acme/tiny", "q4/other.litertlm", DATA)
    with pytest.raises(SetupError, match=r"local:acme/tiny:q4/other\.litertlm, "):
        needed(NAME, tmp_path)
    fetch(needed(f"{NAME}:q4/other.litertlm", tmp_path), quiet)
    assert needed(f"{NAME}:q4/other.litertlm", tmp_path) is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("local:acme/absent", "no model acme/absent"),
        ("local:acme/torch", "no .litertlm file"),
        ("local:acme/tiny:absent.litertlm", "Name one of"),
        ("local:models/absent.litertlm", "Cannot read the model"),
        ("local:gemma", "Hub id such as owner/name"),
        ("local:model.gguf", "not a .litertlm model"),
    ],
)
def test_a_wrong_name_is_explained(hub, tmp_path, monkeypatch, name, message):
    hub.add("acme/torch", "model.safetensors", b"weights")
    monkeypatch.chdir(tmp_path)
    Path("model.gguf").write_bytes(b"GGUF")
    with pytest.raises(SetupError, match=message):
        needed(name, tmp_path)


def test_a_hub_that_is_down_is_explained(hub, tmp_path):
    hub.__exit__()
    with pytest.raises(SetupError, match="connection to the Hugging Face Hub failed"):
        needed(NAME, tmp_path)


@pytest.mark.parametrize("path", ["acme/tiny", "acme/tiny/my model.litertlm", "~/acme/tiny"])
def test_a_path_needs_no_hub(hub, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    Path("acme/tiny").mkdir(parents=True)
    Path("acme/tiny/my model.litertlm").write_bytes(DATA)
    assert needed(f"local:{path}", tmp_path) is None
    assert not hub.requests


@given(st.text("ab./:\\~ -").map(lambda text: text + ".litertlm") | st.text("ab./:"))
def test_no_name_leads_a_download_out_of_our_folder(text):
    folder = Path("/store").resolve()
    source = source_of(f"local:a/{text}", folder)
    if isinstance(source, Remote):
        target = source.kept_in(folder) / (source.file or "")
        assert target.resolve().is_relative_to(folder / "downloads" / "a")
    else:
        assert source.is_absolute()


def test_the_default_is_the_gemma_that_fits(hub, tmp_path, monkeypatch):
    hub.add(GEMMA_SMALL.repo, GEMMA_SMALL.file, DATA, size=2_588_147_712)
    hub.add(GEMMA_LARGE.repo, GEMMA_LARGE.file, DATA, size=3_659_530_240)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=7.5e9))
    with_memory(monkeypatch, 16e9)
    assert needed("local", tmp_path).file == "gemma-4-E4B-it.litertlm"
    with_memory(monkeypatch, 8e9)
    assert needed("local", tmp_path).file == "gemma-4-E2B-it.litertlm"
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=3e9))
    with pytest.raises(SetupError, match=r"5\.2 GB more of disk.*3\.0 GB is free"):
        needed("local", tmp_path)
    with_memory(monkeypatch, 2e9)
    with pytest.raises(SetupError, match=r"4\.4 GB of memory.*allows 2\.0 GB"):
        needed("local", tmp_path)


def test_a_gemma_that_is_here_is_used_on_a_larger_machine_too(hub, tmp_path, monkeypatch):
    hub.add(GEMMA_SMALL.repo, GEMMA_SMALL.file, DATA)
    with_memory(monkeypatch, 8e9)
    fetch(needed("local", tmp_path), quiet)
    with_memory(monkeypatch, 32e9)
    assert needed("local", tmp_path) is None


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "4000"}, [4000]),
        ("0::/", {"memory.max": "2000"}, [2000]),
        ("4:memory:/docker/x\n1:cpu:/", {"memory/memory.limit_in_bytes": "1000"}, [1000]),
        ("0::/user.slice", {}, []),
    ],
)
def test_a_containers_memory_limit_is_found(tmp_path, groups, files, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(machine.cgroup_limits(tmp_path)) == limits


def test_a_missing_runtime_is_reported_before_any_download(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"pip install \"\.\[local\]\""):
        needed(NAME, tmp_path)
    assert not hub.requests
