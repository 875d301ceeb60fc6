"""Commands that go on in the background, and the tools that start, read and stop them."""

import asyncio
import codecs
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ..core.agent import command_environment
from ..core.tools import Action, ProgramFailure, Tool, ToolAccess, parameters
from ..errors import LimitError, UsageError, unknown
from ..models.wire import Json
from ..remedies import UseCommand
from ..system.children import DETACHED, kill_tree, tethered
from ..system.shells import command_line
from ..values.content import Content, shorten
from .builtin.commands import RunCommand, plan_command
from .extension import Extension

MAX_RUNNING = 16
KEPT_CHARS = 20_000  # of each job's output
_KEPT_JOBS = 50
_LONGEST_WAIT = 300
_JOB = ("integer", "The job's number.")


class Job:
    def __init__(self, number: int, command: str, process: asyncio.subprocess.Process) -> None:
        self.number, self.command = number, command
        self.output = ""  # the end of it
        self._started, self._ended = time.monotonic(), 0.0
        self._unread = 0
        self._stopped = False
        self._process = process
        self._reader = asyncio.create_task(self._read())

    @property
    def running(self) -> bool:
        return not self._reader.done()

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._started

    @property
    def state(self) -> str:
        if self.running:
            return "running"
        return "stopped" if self._stopped else f"ended with code {self._process.returncode}"

    @property
    def failed(self) -> bool:
        return not self.running and (self._stopped or self._process.returncode != 0)

    def report(self) -> str:
        """Its state, and what it has written since the last report."""
        unread, self._unread = self._unread, 0
        lost = unread - len(self.output)
        gap = f"[… {lost:,} characters left out …]\n" if lost > 0 else ""
        news = self.output[-unread:].replace("\r\n", "\n") if unread else "No new output."
        return f"Job {self.number}: {self.state}.\n{gap}{news}".strip()

    async def wait(self, seconds: float) -> None:
        await asyncio.wait([self._reader], timeout=seconds)

    async def stop(self) -> None:
        if not self.running:
            return
        self._stopped = True
        if sys.platform != "win32":  # a moment to save its work
            with suppress(ProcessLookupError):
                self._process.terminate()
            await self.wait(2)
        if self._process.returncode is None:
            kill_tree(self._process.pid)
            await self.wait(2)

    async def _read(self) -> None:
        assert self._process.stdout
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while chunk := await self._process.stdout.read(2**20):
            text = decoder.decode(chunk)
            self.output = (self.output + text)[-KEPT_CHARS:]
            self._unread += len(text)
            await asyncio.sleep(0.01)  # or a flood of output would take the kernel's processor
        await self._process.wait()
        self._ended = time.monotonic()


class Jobs(Extension):
    def __init__(self) -> None:
        self.all: dict[int, Job] = {}  # replaced, never changed, for other threads
        self._count = 0

    def find(self, number: object) -> Job:
        for job in self.all.values():
            if str(job.number) == str(number):
                return job
        raise unknown("job", str(number), map(str, self.all))

    async def start(self, command: str, folder: str, environment: dict[str, str]) -> Job:
        if sum(job.running for job in self.all.values()) >= MAX_RUNNING:
            raise LimitError(f"{MAX_RUNNING} jobs are running, which is the limit. Stop one first.")
        try:
            process = await asyncio.create_subprocess_exec(
                *tethered(command_line(command), apart=True),
                cwd=folder,
                env={"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"} | environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                **DETACHED,
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"The command did not start: {error}.") from None
        self._count += 1
        job = Job(self._count, command, process)
        kept = {n: j for n, j in self.all.items() if j.running or n > job.number - _KEPT_JOBS}
        self.all = kept | {job.number: job}
        return job

    def tools(self) -> list[Tool]:
        return [ReadJob(self), StopJob(self)]

    async def close(self) -> None:
        await asyncio.gather(*(job.stop() for job in self.all.values()))


class RunCommandOrJob(RunCommand):
    """A job starts through `run_command`, so that every rule and hook on commands holds for it."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def declare(self, harness: Mapping[str, Json]) -> Json:
        declared = super().declare(harness)
        declared["parametersJsonSchema"]["properties"]["Background"] = {
            "type": "boolean",
            "description": "Start it as a job and return at once. For servers and long work.",
        }
        return declared

    def plan(self, arguments: Json, access: ToolAccess) -> Action:
        if not arguments.get("Background"):
            return super().plan({k: v for k, v in arguments.items() if k != "Background"}, access)
        # The sandbox is the harness's, and a job runs outside the harness.
        outside = {"BypassSandbox": True} if access.equipment.settings.sandbox else {}
        action = plan_command(arguments | outside, access, "Run this command in the background?")
        stopping = access.workspace.wording(UseCommand("list and stop it", "jobs"))
        note = f"It has no time limit. You can {stopping}." if stopping else "It has no time limit."
        return replace(
            action,
            notes=(*action.notes, note),
            always=action.always and f"in the background, {action.always}",
        )

    async def run(self, action: Action, access: ToolAccess) -> Content:
        if not action.arguments.get("Background"):
            return await super().run(action, access)
        environment = command_environment(access.equipment.settings)
        job = await self._jobs.start(action.subject, action.arguments["Cwd"], environment)
        access.undo.add_irreversible(f"job {job.number}, `{shorten(job.command, 200)}`")
        return Content(f"Started as job {job.number}.")


class JobTool(Tool):
    """On offer only while `run_command` is."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs


class ReadJob(JobTool):
    name = "read_job"
    description = "Get a background command's state and new output."
    schema = parameters("job", job=_JOB, wait=("integer", "Seconds to wait for it to end."))
    read_only = True

    async def run(self, action: Action, access: ToolAccess) -> Content:
        job = self._jobs.find(action.arguments["job"])
        await job.wait(min(action.arguments.get("wait", 0), _LONGEST_WAIT))
        if job.failed:
            raise ProgramFailure(Content(job.report()))
        return Content(job.report())


class StopJob(JobTool):
    name = "stop_job"
    description = "Stop a background command."
    schema = parameters("job", job=_JOB)

    async def run(self, action: Action, access: ToolAccess) -> Content:
        job = self._jobs.find(action.arguments["job"])
        await job.stop()
        return Content(job.report())
