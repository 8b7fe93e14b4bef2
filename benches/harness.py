"""What the comparison scripts share: options, timing, peak memory and the table of results.

Install their dependencies with `pip install -r benches/requirements.txt`. This module needs the standard library alone.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float | None = None


def options_parser(description: str | None) -> argparse.ArgumentParser:
    """Takes the featmill binary, to which a script adds its own options."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda text: Path(text).resolve(), help="a release build of featmill")
    return parser


def time_call(work: Callable[[], object]) -> Cost:
    """Runs `work` in this process, so imports do not count, and its peak memory is not known."""
    wall, cpu = time.perf_counter(), _cpu_seconds()
    work()
    return Cost(time.perf_counter() - wall, _cpu_seconds() - cpu)


def time_process(command: Sequence[object], folder: Path | None = None, synced: Path | None = None) -> Cost:
    """Runs `command` in `folder`, drops its standard output, and raises if it fails. Syncing `synced` is timed too."""
    # A child's peak memory starts from its parent's, so a fresh, small interpreter is the parent.
    launcher = [sys.executable, "-I", "-S", str(Path(__file__).resolve()), *map(str, command)]
    cost = Cost(**json.loads(subprocess.run(launcher, cwd=folder, check=True, stdout=subprocess.PIPE).stdout))
    if synced is None:
        return cost
    started = time.perf_counter()
    descriptor = os.open(synced, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
    return replace(cost, seconds=cost.seconds + time.perf_counter() - started)


def time_recipe(binary: Path, recipe: Mapping[str, object], folder: Path, *arguments: object) -> Cost:
    """Times `featmill run` on `recipe`, whose paths are relative to `folder`."""
    path = folder / "recipe.yaml"
    path.write_text(json.dumps(recipe, default=str))
    return time_process([binary, "run", path, "--quiet", *arguments])


def fastest(measure: Callable[[], Cost], tries: int) -> Cost:
    return min((measure() for _ in range(tries)), key=lambda cost: cost.seconds)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, with the first column set left and the others right."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *others in lines:
        cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _launch(command: list[str]) -> int:
    started = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
    cost = Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e6)
    print(json.dumps(asdict(cost)))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_launch(sys.argv[1:]))
