"""wide.yaml in pandas and scikit-learn, with scikit-learn's transformers wherever they match the recipe."""

import sys

import numpy as np
import pandas as pd
from sklearn.preprocessing import RobustScaler

BINS, KEEP, THRESHOLD = 10, 30, 0.95


def cut(x: np.ndarray) -> np.ndarray:
    """Quantile bins. KBinsDiscretizer drops a cut at the minimum; the recipe moves it up."""
    x, ordered = np.asarray(x), np.sort(x)
    at, part = np.divmod(np.arange(1, BINS) * (len(x) - 1), BINS)
    cuts = ordered[at] + (ordered[at + 1] - ordered[at]) * (part / BINS)
    cuts[cuts == ordered[0]] = ordered[min(np.searchsorted(ordered, ordered[0], "right"), len(x) - 1)]
    return np.searchsorted(np.unique(cuts), x, side="right").astype(np.uint8)


def mutual_info(a: np.ndarray, b: np.ndarray) -> float:
    """As mutual_info_score, whose checks and sparse table would take minutes over 10,000 pairs."""
    joint = np.bincount(a * BINS + b, minlength=BINS * BINS).reshape(BINS, BINS) / len(a)
    seen = joint > 0
    return (joint[seen] * np.log(joint[seen] / np.outer(joint.sum(1), joint.sum(0))[seen])).sum()


# Read
df = pd.read_parquet(sys.argv[1])
x, y = df.drop(columns=["id", "default"]), df["default"].to_numpy(np.uint8)

# Fit and transform
x = x.loc[:, x.isna().mean() <= 0.6]
names, values = x.columns, x.fillna(x.median()).to_numpy(copy=True)  # faster than SimpleImputer's masked median
values.clip(*np.quantile(values, [0.01, 0.99], axis=0), out=values)
r = np.abs(np.corrcoef(values, rowvar=False))
kept: list[int] = []
for j in range(len(names)):
    if not (r[j, kept] > THRESHOLD).any():
        kept.append(j)

bins = {j: cut(values[:, j]) for j in kept}
relevance = {j: mutual_info(bins[j], y) for j in kept}
chosen, redundancy = [max(kept, key=relevance.__getitem__)], dict.fromkeys(kept, 0.0)
while len(chosen) < KEEP:
    kept.remove(chosen[-1])
    for j in kept:
        redundancy[j] += mutual_info(bins[j], bins[chosen[-1]])
    chosen.append(max(kept, key=lambda j: relevance[j] - redundancy[j] / len(chosen)))
chosen.sort()
scaled = pd.DataFrame(RobustScaler().fit_transform(values[:, chosen]), columns=names[chosen])

# Write
pd.concat([df["id"], scaled, df["default"]], axis=1).to_parquet(sys.argv[2], compression="snappy", index=False)
