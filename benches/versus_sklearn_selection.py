"""Times feature selection against scikit-learn, from Parquet file to Parquet file, with the same settings and rows.

    python benches/versus_sklearn_selection.py target/release/featmill --rows 200000 --columns 200

Each side is a process of its own and uses every core. featmill's time includes starting its process; scikit-learn's
leaves out its imports. The exit code is 1 if featmill misses a wanted ratio, or takes more than half the memory.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Cost, fastest, options_parser, print_table, time_call, time_process, time_recipe
from joblib import parallel_config
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector, mutual_info_classif
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression
from sklearn.preprocessing import KBinsDiscretizer, scale

PLANTED = 15
TREES = 20


def make_data(rows: int, columns: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Normal columns that share a weak factor, of which some drive an amount and a class."""
    rng = np.random.default_rng(0)
    shared = 0.3 * rng.normal(size=rows)
    features = {f"x{index}": shared + rng.normal(size=rows) for index in range(columns)}
    planted = rng.choice(columns, PLANTED, replace=False)
    amount = sum((-0.9) ** rank * features[f"x{index}"] for rank, index in enumerate(planted)) + rng.normal(size=rows)
    return features, {"amount": amount, "class": (amount > 0).astype(np.int8)}


def mutual_information(x: np.ndarray, y: np.ndarray, _: int) -> np.ndarray:
    bins = KBinsDiscretizer(10, encode="ordinal", subsample=None, quantile_method="linear").fit_transform(x)
    return mutual_info_classif(bins.astype(np.int8), y, discrete_features=True, n_jobs=-1)


def forward(model: object, scoring: str, x: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    search = SequentialFeatureSelector(model, n_features_to_select=k, scoring=scoring, cv=5, n_jobs=-1)
    return search.fit(x, y).get_support().astype(float)


def lasso(x: np.ndarray, y: np.ndarray, _: int) -> np.ndarray:
    return abs(LassoCV(alphas=41, cv=5, copy_X=False).fit(scale(x, copy=False), y).coef_)


def forest(x: np.ndarray, y: np.ndarray, _: int) -> np.ndarray:
    model = RandomForestClassifier(TREES, max_depth=10, min_samples_leaf=5, n_jobs=-1, random_state=0)
    return model.fit(x, y).feature_importances_


@dataclass
class Case:
    options: dict[str, object]
    k: int
    target: str
    rival: Callable[[np.ndarray, np.ndarray, int], np.ndarray]
    wanted_ratio: int


CASES = {
    "mutual_info": Case({"method": "mutual_info"}, PLANTED, "class", mutual_information, 20),
    "wrapper": Case({"method": "wrapper"}, 3, "amount", partial(forward, LinearRegression(), "neg_mean_squared_error"), 20),
    "logistic_wrapper": Case({"method": "wrapper"}, 2, "class", partial(forward, LogisticRegression(), "neg_log_loss"), 20),
    "lasso": Case({"method": "lasso"}, PLANTED, "amount", lasso, 3),
    "forest": Case({"method": "forest", "importance": "impurity", "trees": TREES}, PLANTED, "class", forest, 5),
}


def run_rival(case: Case, folder: Path) -> None:
    """Reads a column at a time, so that the data is in memory once, and uses threads, which share it."""
    source = pq.ParquetFile(folder / "in.parquet")
    names = [name for name in source.schema_arrow.names if name != "y"]
    x, y = np.empty((source.metadata.num_rows, len(names)), order="F"), source.read(["y"])["y"].to_numpy()
    for index, name in enumerate(names):
        x[:, index] = source.read([name])[name].to_numpy()
    with parallel_config(backend="threading"):
        best = np.argsort(-case.rival(x, y, case.k), kind="stable")[: case.k]
    pq.write_table(source.read([*(names[index] for index in sorted(best)), "y"]), folder / "rival.parquet")


def race(name: str, binary: Path, rows: int, folder: Path) -> tuple[list[object], bool]:
    case = CASES[name]
    sample = {} if name == "mutual_info" else {"sample": rows}
    steps = [{"select": {**case.options, **sample, "k": case.k}}]
    ours = fastest(partial(time_recipe, binary, {"input": "in.parquet", "target": "y", "steps": steps, "output": name}, folder), 3)
    whole = time_process([sys.executable, Path(__file__).resolve(), binary, "--only", name, "--rival-in", folder])
    theirs = replace(Cost(*map(float, (folder / "cost").read_text().split())), peak_megabytes=whole.peak_megabytes)
    kept = [set(pq.read_table(path).column_names) - {"y"} for path in (folder / name / "features", folder / "rival.parquet")]
    ratio, memory = theirs.seconds / ours.seconds, (ours.peak_megabytes or 0) / (theirs.peak_megabytes or 1)
    times = [ours.seconds, theirs.seconds, ratio, theirs.cpu_seconds / ours.cpu_seconds]
    row: list[object] = [name, *times, ours.peak_megabytes, theirs.peak_megabytes, f"{len(kept[0] & kept[1])} of {case.k}"]
    return row, ratio >= case.wanted_ratio and memory <= 0.5


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--columns", type=int, default=200)
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    parser.add_argument("--rival-in", type=Path, help="runs scikit-learn's side alone, in this folder")
    options = parser.parse_args()
    if options.rival_in:
        cost = time_call(partial(run_rival, CASES[options.only[0]], options.rival_in))
        (options.rival_in / "cost").write_text(f"{cost.seconds} {cost.cpu_seconds}")
        return 0
    (features, targets), results = make_data(options.rows, options.columns), []
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            table = pa.table({**features, "y": targets[CASES[name].target]})
            pq.write_table(table, Path(folder) / "in.parquet", use_dictionary=False)
            results.append(race(name, options.binary, options.rows, Path(folder)))
    header = ["method", "featmill s", "scikit-learn s", "ratio", "CPU ratio", "featmill MB", "scikit-learn MB", "same columns"]
    print_table(header, [row for row, _ in results])
    return int(not all(met for _, met in results))


if __name__ == "__main__":
    sys.exit(main())
