"""Compares the columns that featmill and scikit-learn select, by a linear model's score on held-out rows.

    python benches/selection_quality.py target/release/featmill bank-additional.csv --target y --drop duration
    python benches/selection_quality.py target/release/featmill train.csv --target SalePrice --drop Id --log

It adds 50 columns of noise to a CSV file, which featmill then splits, fills, encodes and scales, so both sides choose
15 of the same candidates from the same rows. The score is AUC or R². The exit code is 1 if featmill's is more than
0.02 lower.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import options_parser, print_table, time_recipe
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import (
    SelectFromModel,
    SelectKBest,
    SelectorMixin,
    SequentialFeatureSelector,
    mutual_info_classif,
    mutual_info_regression,
)
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression, LogisticRegressionCV
from sklearn.metrics import get_scorer

NOISE_COLUMNS = 50
KEPT = 15
TOLERANCE = 0.02
METHODS = ["mrmr", "wrapper", "lasso", "forest"]


def linear_model(classes: bool) -> LogisticRegression | LinearRegression:
    return LogisticRegression(solver="newton-cholesky") if classes else LinearRegression()


def rival(method: str, classes: bool) -> SelectorMixin:
    if method == "mrmr":
        return SelectKBest(partial(mutual_info_classif if classes else mutual_info_regression, random_state=0), k=KEPT)
    if method == "wrapper":
        scoring = "neg_log_loss" if classes else "neg_mean_squared_error"
        return SequentialFeatureSelector(linear_model(classes), n_features_to_select=KEPT, scoring=scoring)
    if method == "lasso":
        sparse = {"l1_ratios": [1], "solver": "liblinear", "scoring": "neg_log_loss", "use_legacy_attributes": False}
        model = LogisticRegressionCV(**sparse, random_state=0) if classes else LassoCV(max_iter=10_000)
    else:
        model = (RandomForestClassifier if classes else RandomForestRegressor)(random_state=0)
    return SelectFromModel(model, max_features=KEPT, threshold=-np.inf)


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--target", required=True)
    parser.add_argument("--drop", nargs="+", default=[])
    parser.add_argument("--log", action="store_true", help="predicts the target's logarithm")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=METHODS, nargs="+", default=METHODS)
    options = parser.parse_args()
    data, rng = pd.read_csv(options.data, sep=None, engine="python"), np.random.default_rng(options.seed)
    noise = pd.DataFrame(rng.normal(size=(len(data), NOISE_COLUMNS))).add_prefix("noise")
    target = {"column": options.target, **({"transform": "log"} if options.log else {})}
    recipe = {"input": "in.parquet", "target": target, "split": {"holdout": 0.3}, "seed": options.seed, "output": "run"}

    def run(folder: Path, *steps: object) -> list[pd.DataFrame]:
        scale = {"scale": {"columns": {"kind": ["numeric", "flag"]}}}
        time_recipe(options.binary, {**recipe, "steps": ["impute", "one_hot", scale, *steps]}, folder)
        return [pd.read_parquet(folder / "run" / side) for side in ("features", "holdout")]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data.drop(columns=options.drop).join(noise).to_parquet(folder / "in.parquet")
        train, held = run(folder)
        ours = {method: run(folder, {"select": {"method": method, "k": KEPT}})[0] for method in options.only}
    y, held_y = train.pop(options.target), held.pop(options.target)
    classes = y.nunique() == 2

    def judge(columns: pd.Index) -> tuple[float, int]:
        model = linear_model(classes).fit(train[columns], y)
        return get_scorer("roc_auc" if classes else "r2")(model, held[columns], held_y), len(columns.intersection(noise.columns))

    results = [
        (method, *judge(kept.columns.drop(options.target)), *judge(train.columns[rival(method, classes).fit(train, y).get_support()]))
        for method, kept in ours.items()
    ]
    print_table(["method", "featmill", "noise kept", "scikit-learn", "noise kept"], results)
    return int(any(own < other - TOLERANCE for _, own, _, other, _ in results))


if __name__ == "__main__":
    sys.exit(main())
