"""Where a device runs: here, behind a command prefix such as ssh, or in the user's hands."""

import contextlib
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .errors import BenchError, UnavailableError

START_SECONDS = 120
STOP_SECONDS = 20

# The program ends when our end of the pipe closes. That holds across ssh, and if we are killed.
SUPERVISE = """{{
    cd {folder} || exit
    exec 3<&0
    {command} </dev/null 3<&- &
    program=$!
    {{ read -r _ <&3; kill $program; }} >/dev/null 2>&1 &
    wait $program
    kill $! 2>/dev/null
    rm -rf {folder}
    exit
}}
"""


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str]
    ready: str  # What it prints once it forwards.
    files: Mapping[str, str] = field(default_factory=dict)  # Put in its working folder.


def last_lines(log: Path) -> str:
    return "".join(f"\n    {line}" for line in log.read_text(errors="replace").splitlines()[-12:])


def stop(process: "subprocess.Popen[str]") -> None:
    """Ends a process that leaves when its input closes."""
    if process.stdin:
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@dataclass(frozen=True)
class Host:
    """Scripts go to a shell's input, so it does not matter how a prefix treats its arguments."""

    prefix: Sequence[str] = ()

    def run(self, script: str) -> str:
        command = [*self.prefix, "sh", "-e"]
        try:
            done = subprocess.run(
                command, input=script, capture_output=True, text=True, check=False
            )
        except OSError as error:
            raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
        if done.returncode != 0:
            first_line = script.strip().partition("\n")[0]
            raise BenchError(f"`{first_line}` failed in `{shlex.join(command)}`: {done.stderr}")
        return done.stdout

    def write(self, path: str, text: str) -> None:
        self.run(f"cat >{shlex.quote(path)} <<'END-OF-FILE'\n{text}\nEND-OF-FILE\n")

    @contextlib.contextmanager
    def running(self, program: Program) -> Iterator[str]:
        """Yields the program's working folder."""
        with contextlib.ExitStack() as stack:
            folder = self.run("mktemp -d -t turnpike-bench.XXXXXX").strip()
            stack.callback(self.run, f"rm -rf {shlex.quote(folder)}")
            for name, text in program.files.items():
                self.write(f"{folder}/{name}", text)
            log = stack.enter_context(tempfile.NamedTemporaryFile(prefix="turnpike-bench."))
            # In a process group of its own, so that Ctrl-C reaches only us.
            shell = subprocess.Popen(
                [*self.prefix, "sh"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                text=True,
                start_new_session=True,
            )
            stack.callback(stop, shell)
            script = SUPERVISE.format(
                folder=shlex.quote(folder), command=shlex.join(program.command)
            )
            print(script, end="", file=shell.stdin, flush=True)
            _await_ready(program, shell, Path(log.name))
            yield folder


HERE = Host()


def _await_ready(program: Program, shell: "subprocess.Popen[str]", log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while program.ready not in log.read_text(errors="replace"):
        if shell.poll() is not None or time.monotonic() > deadline:
            raise BenchError(f"{program.name} did not start:{last_lines(log)}")
        time.sleep(0.02)


@dataclass(frozen=True)
class Operator:
    """A host that we cannot reach: the user carries the files there and starts each program."""

    folder: Path

    def run(self, script: str) -> str:
        raise UnavailableError("it needs --device-shell, to run commands on the device")

    @contextlib.contextmanager
    def running(self, program: Program) -> Iterator[str]:
        print("\nOn the device, stop what ran before.", file=sys.stderr)
        for name, text in program.files.items():
            (self.folder / name).write_text(text)
            print(f"Copy {self.folder / name} there.", file=sys.stderr)
        print(f"Run this:\n\n    {shlex.join(program.command)}\n", file=sys.stderr)
        print(f'Press Enter once it prints "{program.ready}".', file=sys.stderr)
        if not sys.stdin.readline():
            raise BenchError("nobody is there to start the device; give --device-shell")
        yield "."
