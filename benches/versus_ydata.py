"""Times `featmill profile` beside ydata-profiling's default report, on a CSV file whose rows are repeated.

ydata-profiling needs an older pandas than the other scripts do, so it gets an environment of its own:

python3 -m venv ydata && ydata/bin/pip install ydata-profiling 'setuptools<81'
ydata/bin/python benches/versus_ydata.py target/release/featmill housing.csv --rows 1000000
"""

import os
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from harness import fastest, options_parser, print_table, time_process

YDATA_REPORT = """
import sys, pandas, ydata_profiling
ydata_profiling.ProfileReport(pandas.read_csv(sys.argv[1]), progress_bar=False).to_file(sys.argv[2])
"""


def repeat(source: Path, rows: int, to: Path) -> None:
    header, *lines = source.read_bytes().splitlines()
    to.write_bytes(b"\n".join([header, *islice(cycle(lines), rows), b""]))


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("csv", type=Path, help="with a header, and each row on one line")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--tries", type=int, default=3)
    options = parser.parse_args()
    os.environ["YDATA_PROFILING_NO_ANALYTICS"] = "true"
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "rows.csv")
        repeat(options.csv, options.rows, data)
        commands: dict[str, list[object]] = {
            "featmill profile": [options.binary, "profile", data, "--output", Path(scratch, "out"), "--quiet"],
            "ydata-profiling, the import alone": [sys.executable, "-c", "import ydata_profiling"],
            "ydata-profiling": [sys.executable, "-c", YDATA_REPORT, data, Path(scratch, "ydata.html")],
        }
        costs = {name: fastest(partial(time_process, command), options.tries) for name, command in commands.items()}
    own = costs["featmill profile"].seconds
    rows = [(name, cost.seconds, cost.peak_megabytes, cost.seconds / own) for name, cost in costs.items()]
    print_table(["", "seconds", "peak MB", "times featmill's"], rows)


if __name__ == "__main__":
    main()
