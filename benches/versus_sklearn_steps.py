"""Times Yeo-Johnson, tree bins and target encoding against scikit-learn, from Parquet file to Parquet file.

    python benches/versus_sklearn_steps.py target/release/featmill --rows 5000000

featmill's time includes starting its process; scikit-learn's leaves out its imports. The last column compares the two
outputs. The exit code is 1 if featmill is not five times as fast.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import options_parser, print_table, time_call, time_recipe
from sklearn.metrics import mutual_info_score, roc_auc_score
from sklearn.preprocessing import PowerTransformer, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

WANTED_RATIO = 5
Columns = dict[str, np.ndarray]


def make_data(rows: int) -> pa.Table:
    rng = np.random.default_rng(0)
    income, balance = rng.lognormal(10, 0.7, rows), rng.gamma(2, 300, rows) - 200
    shop, item = (np.floor(levels * rng.random(rows) ** 2).astype(np.int32) for levels in (1_000, 50_000))
    odds = np.sin(balance / 400) + np.log(income) - 11 + rng.normal(0, 0.5, 1_000)[shop] + rng.normal(0, 0.5, 50_000)[item]
    labels = pa.array([f"level{level}" for level in range(50_000)])
    y = (rng.random(rows) < 1 / (1 + np.exp(-odds))).astype(np.int8)
    return pa.table({"income": income, "balance": balance, "shop": labels.take(shop), "item": labels.take(item), "y": y})


def yeo_johnson(columns: Columns, _: np.ndarray) -> Columns:
    bent = PowerTransformer(standardize=False).fit_transform(np.column_stack(list(columns.values())))
    return dict(zip(columns, bent.T))


def tree_bins(columns: Columns, y: np.ndarray) -> Columns:
    tree = DecisionTreeClassifier(max_leaf_nodes=10, min_samples_leaf=0.05, random_state=0)
    return {f"{name}_bin": tree.fit(x[:, None], y).apply(x[:, None]) for name, x in columns.items()}


def target_encoding(columns: Columns, y: np.ndarray) -> Columns:
    encoded = TargetEncoder().fit_transform(np.column_stack(list(columns.values())), y)
    return {f"{name}_target": values for name, values in zip(columns, encoded.T)}


@dataclass
class Case:
    step: dict[str, dict[str, str]]
    columns: list[str]
    rival: Callable[[Columns, np.ndarray], Columns]
    measure: str
    score: Callable[[np.ndarray, np.ndarray], float]


NUMBERS, CATEGORIES = ["income", "balance"], ["shop", "item"]
CASES = {
    "yeo_johnson": Case({"transform": {"function": "yeo_johnson"}}, NUMBERS, yeo_johnson, "std", lambda _, x: x.std()),
    "tree_bins": Case({"bin": {"method": "tree"}}, NUMBERS, tree_bins, "information", mutual_info_score),
    "target_encode": Case({"target_encode": {}}, CATEGORIES, target_encoding, "AUC", roc_auc_score),
}


def run_rival(case: Case, source: Path, output: Path) -> None:
    """scikit-learn gets dictionary codes, on which it is much faster than on strings."""
    table = pq.read_table(source, read_dictionary=[name for name in case.columns if name in CATEGORIES])
    arrays = {name: table[name].combine_chunks() for name in case.columns}
    columns = {name: (x.indices if name in CATEGORIES else x).to_numpy() for name, x in arrays.items()}
    pq.write_table(pa.table({**case.rival(columns, table["y"].to_numpy()), "y": table["y"]}), output)


def race(name: str, binary: Path, data: pa.Table, folder: Path) -> tuple[str, float, float, float, float | None, str]:
    case, source = CASES[name], folder / "in.parquet"
    pq.write_table(data.select([*case.columns, "y"]), source)
    ours = time_recipe(binary, {"input": source.name, "target": "y", "steps": [case.step], "output": name}, folder)
    theirs = time_call(partial(run_rival, case, source, folder / "rival.parquet"))
    outputs = [pq.read_table(path) for path in (folder / name / "features", folder / "rival.parquet")]
    column = outputs[1].column_names[1]
    scores = " and ".join(f"{case.score(out['y'].to_numpy(), out[column].to_numpy()):.6g}" for out in outputs)
    ratio = theirs.seconds / ours.seconds
    return name, ours.seconds, theirs.seconds, ratio, ours.peak_megabytes, f"{case.measure} of {column}: {scores}"


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    options = parser.parse_args()
    data = make_data(options.rows)
    with tempfile.TemporaryDirectory() as folder:
        results = [race(name, options.binary, data, Path(folder)) for name in options.only]
    print_table(["step", "featmill s", "scikit-learn s", "ratio", "featmill MB", "outputs"], results)
    return int(min(result[3] for result in results) < WANTED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
