"""Races featmill against the same work written for Polars and scikit-learn, after checking that the outputs agree.

Each runner is a whole process that reads its input from the page cache and syncs its output. They take turns, and the
best time counts.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from harness import Cost, options_parser, print_table, time_process
from workloads import RACE, WORKLOADS, command_for


@dataclass
class Runner:
    command: Sequence[object]
    output: Path
    compared: Path
    costs: list[Cost] = field(default_factory=list)

    def run(self) -> None:
        shutil.rmtree(self.output, ignore_errors=True)
        self.costs.append(time_process(self.command, synced=self.output))

    def best(self) -> Cost:
        return min(self.costs, key=lambda cost: cost.seconds)

    def megabytes(self) -> float:
        files = self.compared.iterdir() if self.compared.is_dir() else [self.compared]
        return sum(file.stat().st_size for file in files) / 1e6


def runners(workload: str, folder: Path, options: argparse.Namespace) -> dict[str, Runner]:
    verb, data, output = command_for(workload, options.scale, folder, options.seed), folder / "data.parquet", folder / "featmill"
    compared = output / ("profile.json" if workload == "profile" else "features")
    entered = {"featmill": Runner([options.binary, *verb, "--output", output, "--quiet"], output, compared)}
    for tool in options.rivals:
        if (script := RACE / "rivals" / f"{workload}_{tool}.py").exists():
            theirs = data.parent / f"{tool}.{'json' if workload == 'profile' else 'parquet'}"
            entered[tool] = Runner([sys.executable, script, data, theirs], theirs, theirs)
    return entered


def race(workload: str, folder: Path, options: argparse.Namespace) -> dict[str, Runner]:
    entered = runners(workload, folder, options)
    for _ in range(options.runs):
        for runner in entered.values():
            runner.run()
    ours, *rivals = entered.values()
    for rival in rivals:
        subprocess.run([sys.executable, RACE / "compare.py", rival.compared, ours.compared], check=True)
    return entered


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--rivals", nargs="+", choices=["polars", "sklearn"], default=["polars"])
    parser.add_argument("--scale", type=float, default=1.0, help="times the usual rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    rows: list[list[object]] = []
    ratios: dict[str, list[float]] = {}
    for workload in options.workloads:
        with tempfile.TemporaryDirectory() as folder:
            entered = race(workload, Path(folder), options)
            for tool, runner in entered.items():
                cost = runner.best()
                ratio = cost.seconds / entered["featmill"].best().seconds
                rows.append([workload, tool, cost.seconds, cost.peak_megabytes, runner.megabytes(), ratio])
                ratios.setdefault(tool, []).append(ratio)
    rows += [["geometric mean", tool, None, None, None, geometric_mean(ratios[tool])] for tool in list(ratios)[1:]]
    print_table(["workload", "tool", "seconds", "peak MB", "output MB", "ratio"], rows)


if __name__ == "__main__":
    main()
