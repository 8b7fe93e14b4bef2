"""Runs every pipeline and race workload on one machine, on a scheduler with two executors, and again with one of them
killed halfway. Fails unless all three give the same results. The binary needs the `cluster` feature.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from harness import Cost, options_parser, print_table
from workloads import WORKLOADS, command_for, run

PIPELINES = {path.name: path for path in sorted((Path(__file__).resolve().parent.parent / "pipelines").glob("*.yaml"))}


class Server:
    """A scheduler or an executor on a free port of the loopback interface."""

    def __init__(self, *command: object) -> None:
        self.process = subprocess.Popen([*map(str, command), "--port", "0"], stderr=subprocess.PIPE, text=True)
        assert self.process.stderr
        said = self.process.stderr.readline()
        if not said.startswith("listening on "):
            raise RuntimeError(said)
        self.address = said.split()[2]

    def kill(self) -> None:
        os.kill(self.process.pid, signal.SIGKILL)

    def end(self) -> float:
        """Returns the CPU time that it used."""
        self.kill()
        _, self.process.returncode, usage = os.wait4(self.process.pid, 0)
        return usage.ru_utime + usage.ru_stime


def run_on_cluster(command: Sequence[object], folder: Path, kill_after: float | None) -> tuple[Cost, object, float]:
    """Also returns the servers' CPU time."""
    servers = [Server(command[0], "scheduler", "--executor-timeout", 5)]
    url = servers[0].address
    try:
        for _ in range(2):
            servers.append(Server(command[0], "executor", "--scheduler", url, "--threads", 1, "--spill-dir", folder))
        killer = threading.Timer(threading.TIMEOUT_MAX if kill_after is None else kill_after, servers[1].kill)
        killer.start()
        try:
            cost, result = run([*command, "--cluster", url, "--shared-dir", folder], folder)
        finally:
            killer.cancel()
    finally:
        cpu_seconds = sum(server.end() for server in servers)
    if kill_after is not None and cost.seconds <= kill_after:
        return run_on_cluster(command, folder, kill_after / 2)
    return cost, result, cpu_seconds


def compare(binary: Path, name: str, scale: float) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = [binary, *(["run", PIPELINES[name]] if name in PIPELINES else command_for(name, scale, folder))]
        local, expected = run(command, folder)
        whole, result, servers_seconds = run_on_cluster(command, folder, None)
        bereft, result_after_kill, _ = run_on_cluster(command, folder, whole.seconds / 2)
    cpu_seconds = whole.cpu_seconds + servers_seconds
    figures = [local.seconds, whole.seconds, bereft.seconds, local.cpu_seconds, cpu_seconds]
    return [name, *figures, f"{whole.cpu_seconds / cpu_seconds:.0%}", expected == result == result_after_kill]


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*PIPELINES, *WORKLOADS], default=[*PIPELINES, *WORKLOADS])
    parser.add_argument("--scale", type=float, default=1.0, help="times the race's usual rows")
    options = parser.parse_args()
    rows = [compare(options.binary, name, options.scale) for name in options.only]
    header = ["recipe", "local s", "cluster s", "with a kill s", "local CPU s", "cluster CPU s", "driver's share", "same"]
    print_table(header, rows)
    return 0 if all(row[-1] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
