"""Has many kernels prompt at once through a real Kernel Gateway, and measures their memory.

    python benchmarks/gateway.py [--kernels 20] [--rounds 3]

Each turn calls a function in its own kernel and runs a command in its own harness. The model is
scripted, and holds every turn until all have arrived. It needs Linux, for the PSS.
"""

import argparse
import asyncio
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from gateways import Gateway
from kernels import environment, result, wait_for
from scripted import Call, Chunks, ScriptedModel

SETUP = '''
%agent allow run_command
from antigravity_kernel import tool

@tool
def whoami() -> str:
    """The name of this kernel's user."""
    return "{}"
'''
NAME = re.compile(r"student-\d+")


def memory(kernels):
    """The mean megabytes of a kernel with its children. PSS counts a shared page once."""
    sizes = [sum(p.memory_full_info().pss for p in kernel.processes) for kernel in kernels]
    return statistics.mean(sizes) / 1e6


def play_round(pool, model, kernels, number):
    """The seconds taken, the memory in mid-turn, and how many answers went astray."""
    everyone, sizes = asyncio.Barrier(len(kernels)), []

    async def respond(request):
        if not request.results:
            name = NAME.findall(request.prompt)[-1]
            return [Call("whoami"), Call("run_command", CommandLine=f"echo {name}")]
        if await everyone.wait() == 0:
            sizes.append(memory(kernels))
        # Any other user's name in the request, history included, would show up in the answer.
        names = sorted(set(NAME.findall(request.text)))
        echoed = NAME.findall(result(request, 1))
        words = ["Round", str(number), "for", *names, result(request), *echoed, *["."] * 200]
        return Chunks([word + " " for word in words], 0.005)

    def is_astray(index):
        name = f"student-{index}"
        shown = kernels[index].run(f"Please check who I am, since I should be {name} today")
        right = f"Round {number} for {name} {name} {name} . ." in shown
        return not right or set(NAME.findall(shown)) != {name}

    model.respond, started = respond, time.perf_counter()
    astray = sum(pool.map(is_astray, range(len(kernels))))
    return time.perf_counter() - started, sizes[0], astray


def measure(gateway, model, count, rounds):
    def start(index):
        kernel = gateway.start(f"student-{index}")
        kernel.run(SETUP.format(f"student-{index}"))
        return kernel

    with ThreadPoolExecutor(4) as pool:
        kernels = list(pool.map(start, range(count)))
    astray = 0
    with ThreadPoolExecutor(count) as pool:
        for number in range(1, rounds + 1):
            seconds, active, lost = play_round(pool, model, kernels, number)
            astray += lost
            print(
                f"round {number}: {lost} of {count} astray, {seconds:.1f} s, {active:.0f} MB each"
            )
        print(f"between prompts: {memory(kernels):.0f} MB each")
        list(pool.map(lambda kernel: kernel.run("%agent set idle_timeout 1"), kernels))
        wait_for(lambda: all(len(kernel.processes) == 1 for kernel in kernels), 60)
        print(f"idle, harness given back: {memory(kernels):.0f} MB each")
        seconds, _, lost = play_round(pool, model, kernels, rounds + 1)
        print(f"after idling: {lost} of {count} astray, {seconds:.1f} s")
    print(f"gateway: {gateway.process.memory_full_info().pss / 1e6:.0f} MB")
    print(f"most model requests at once: {model.peak}")
    return astray + lost


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kernels", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel(keep=False) as model:
        (folder := Path(scratch, "class")).mkdir()
        with Gateway(folder, environment(Path(scratch, "home"), model.env())) as gateway:
            return measure(gateway, model, given.kernels, given.rounds) > 0


if __name__ == "__main__":
    sys.exit(main())
