"""A program that fails shows as failed, and the model reads all that it wrote."""

from scripted import Call
from turns import use

COMMANDS = {
    "echo fine": "done",
    "echo half; echo why >&2; exit 3": "failed",
    "echo half; kill -9 $$": "failed",
    "echo half; sleep 30": "failed",
    "false": "failed",
    "echo a | grep 'b;c'": "done",
    "grep b missing.txt": "failed",
    "false && grep b /dev/null": "failed",
    "echo 'The command exited with code 1.'": "done",
}


def states(nb):
    return nb.value("[item.state for item in agent.last.items if hasattr(item, 'state')]")


def test_commands_jobs_and_workflows_that_fail_are_marked_so(nb, model):
    nb.run("from antigravity_kernel import agent\n%agent policy allow-all")
    nb.run("%agent set command_timeout 2")
    results, _ = use(nb, model, *(Call("run_command", CommandLine=line) for line in COMMANDS))
    assert states(nb) == list(COMMANDS.values())
    assert all("half" in result for result in results[1:4])
    # Recordings hold the digest of this very response.
    response = {"output": "The command exited with code 3.\nOutput:\nhalf\nwhy"}
    assert model.requests[-1].results[1] == ("run_command", response)

    lines = ["echo half; exit 3", "true"]
    jobs = [Call("run_command", CommandLine=line, Background=True) for line in lines]
    reads = [Call("read_job", job=number, wait=30) for number in (1, 2)]
    script = Call("run_workflow", Script="log('half')\n1 / 0")
    results, _ = use(nb, model, *jobs, *reads, script)
    assert states(nb) == ["done", "done", "failed", "done", "failed"]
    assert results[2] == "Job 1: ended with code 3.\nhalf"
    assert "(line 2): ZeroDivisionError" in results[4] and results[4].endswith("Logs:\nhalf")
