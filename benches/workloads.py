"""The race's workloads as featmill commands, for the scripts that run them."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import Cost, time_process

RACE = Path(__file__).resolve().parent / "race"
WORKLOADS = ["clicks", "wide", "events", "reviews", "profile"]


def command_for(name: str, scale: float, folder: Path, seed: int = 0) -> list[object]:
    """Writes the input to `data.parquet` in `folder`, and returns the arguments that work on it, less the output."""
    data, table = folder / "data.parquet", "clicks" if name == "profile" else name
    subprocess.run([sys.executable, RACE / "make_data.py", table, data, "--scale", str(scale), "--seed", str(seed)], check=True)
    return ["profile", data, "--no-report"] if name == "profile" else ["run", RACE / "recipes" / f"{name}.yaml", "--input", data]


def run(command: Sequence[object], folder: Path) -> tuple[Cost, object]:
    """The cost, and all of the result that must not depend on how it ran."""
    output, summary = folder / "output", folder / "summary.json"
    shutil.rmtree(output, ignore_errors=True)
    cost = time_process([*command, "--output", output, "--summary-file", summary, "--quiet"])
    files = [*output.glob("profile.json"), *output.glob("fitted/*")]
    return cost, (json.loads(summary.read_text()), {path.name: path.read_bytes() for path in files})
