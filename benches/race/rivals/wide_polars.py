"""wide.yaml in Polars and NumPy: one sort per column, BLAS for correlations, and mRMR that skips hopeless candidates."""

import heapq
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

BINS, KEEP, THRESHOLD = 10, 30, 0.95
pool = ThreadPoolExecutor(pl.thread_pool_size())

# Read
scan = pl.scan_parquet(sys.argv[1])
n = scan.select(pl.len()).collect().item()
df = scan.collect()
names = [c for c in df.columns if c not in ("id", "default") and df[c].null_count() <= 0.6 * n]

# Fit
y = df["default"].to_numpy().view(np.uint8)
unit, bins = np.empty((len(names), n), np.float32), np.zeros((len(names), n), np.uint8)


class Fitted(NamedTuple):
    fill: float
    low: float
    high: float
    centre: float
    spread: float
    entropy: float
    relevance: float


def entropy(counts: np.ndarray) -> float:
    p = counts[counts > 0] / n
    return -(p * np.log(p)).sum()


def quantiles(ordered: np.ndarray, numerators: list[int] | np.ndarray, denominator: int) -> np.ndarray:
    at, part = np.divmod(np.asarray(numerators) * (len(ordered) - 1), denominator)
    return ordered[at] + (ordered[at + 1] - ordered[at]) * (part / denominator)


def fit(j: int) -> Fitted:
    column = df[names[j]]
    x = column.to_numpy(writable=True)
    ordered, present = np.sort(x), n - column.null_count()
    (fill,) = quantiles(ordered[:present], [1], 2)
    if present < n:  # the filled values form one run in the middle, so there is no need to sort again
        half = present // 2
        ordered[half + n - present :] = ordered[half:present]
        ordered[half : half + n - present] = fill
        np.putmask(x, np.isnan(x), fill)
    low, high = quantiles(ordered, [1, 99], 100)
    ordered[: np.searchsorted(ordered, low)], ordered[np.searchsorted(ordered, high) :] = low, high
    x.clip(low, high, out=x)
    cuts = quantiles(ordered, np.arange(1, BINS), BINS)
    cuts[cuts == low] = ordered[min(np.searchsorted(ordered, low, "right"), n - 1)]
    cuts = np.unique(cuts)
    for cut in cuts:
        bins[j] += (x >= cut).view(np.uint8)
    x -= x.mean()
    np.multiply(x, 1 / (np.einsum("i,i", x, x) ** 0.5 or 1), out=unit[j], casting="same_kind")
    own = entropy(np.diff(np.searchsorted(ordered, cuts), prepend=0, append=n))
    q1, q2, q3 = quantiles(ordered, [1, 2, 3], 4)
    return Fitted(fill, low, high, q2, q3 - q1 or 1, own, own + target_entropy - entropy(np.bincount(bins[j] * 2 + y)))


target_entropy = entropy(np.bincount(y))
fitted = list(pool.map(fit, range(len(names))))
r = np.abs(unit @ unit.T)
kept: list[int] = []
for j in range(len(names)):
    if not (r[j, kept] > THRESHOLD).any():
        kept.append(j)

# Redundancy only grows, so a score from some of the chosen columns bounds the score from all of them.
chosen: list[int] = []
redundancy, seen = dict.fromkeys(kept, 0.0), dict.fromkeys(kept, 0)
while kept and len(chosen) < KEEP:
    heap = sorted((redundancy[j] / max(len(chosen), 1) - fitted[j].relevance, j) for j in kept)
    while seen[j := heap[0][1]] < len(chosen):
        other = chosen[seen[j]]
        redundancy[j] += fitted[j].entropy + fitted[other].entropy - entropy(np.bincount(bins[other] * BINS + bins[j]))
        seen[j] += 1
        heapq.heapreplace(heap, (redundancy[j] / len(chosen) - fitted[j].relevance, j))
    chosen.append(j)
    kept.remove(j)

# Transform
winners = {names[j]: fitted[j] for j in sorted(chosen)}
scaled = [(pl.col(c).fill_null(f.fill).clip(f.low, f.high) - f.centre) / f.spread for c, f in winners.items()]
out = df.select("id", *scaled, "default")

# Write
out.write_parquet(sys.argv[2], compression="snappy", statistics=False)
