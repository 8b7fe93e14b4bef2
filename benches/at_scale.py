"""Runs each race workload at ten times its rows under a memory limit. Fails unless the result is that of a run with
ample memory, the process stays within 1.3 times the limit, and the time grows at most a fifth more than the rows.
"""

import sys
import tempfile
from pathlib import Path

from harness import fastest, options_parser, print_table
from workloads import WORKLOADS, command_for, run


def compare(binary: Path, name: str, scale: float, limit_mib: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = [binary, *command_for(name, 1, folder)]
        usual = fastest(lambda: run(command, folder)[0], 3)
        command = [binary, *command_for(name, scale, folder)]
        ample, expected = run(command, folder)
        tight, result = run([*command, "--memory-limit", f"{limit_mib}MiB"], folder)
    growth, peak_mib = tight.seconds / usual.seconds, (tight.peak_megabytes or 0) * 1e6 / 2**20
    within = growth <= 1.2 * scale and peak_mib <= 1.3 * limit_mib
    return [name, usual.seconds, ample.seconds, tight.seconds, growth, round(peak_mib), result == expected, within]


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--scale", type=float, default=10.0, help="times the usual rows")
    parser.add_argument("--limit-mib", type=int, default=1024)
    options = parser.parse_args()
    rows = [compare(options.binary, name, options.scale, options.limit_mib) for name in options.only]
    print_table(["workload", "usual s", "ample s", "limited s", "times usual", "peak MiB", "same", "within bounds"], rows)
    return 0 if all(row[-1] and row[-2] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
