"""Times PCA, LSA, LDA and t-SNE against scikit-learn, and word2vec against gensim, from Parquet file to Parquet file.

    python benches/versus_learned.py target/release/featmill --only pca lsa

featmill's time includes starting its process; a rival's leaves out its imports. Both may use every core. The exit code
is 1 if featmill misses a case's ratio, or if its quality is over 1% worse.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from gensim.models import Word2Vec
from harness import fastest, options_parser, print_table, time_call, time_process, time_recipe
from sklearn.decomposition import PCA, LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE, trustworthiness
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

TOPICS, WORDS, DOCUMENTS, HELD_OUT = 20, 30_000, 100_000, 3_000
TOLERANCE = 0.01


def numbered(values: np.ndarray) -> pa.Table:
    return pa.table({f"x{index}": column for index, column in enumerate(np.asfortranarray(values).T)})


def matrix(table: pa.Table) -> np.ndarray:
    return np.array([column.to_numpy() for column in table.columns if pa.types.is_floating(column.type)]).T


def factors() -> pa.Table:
    """1,000,000 rows of 100 columns, which ten factors drive."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(100, 10)) @ rng.normal(size=(10, 1_000_000))
    values += rng.normal(size=values.shape)
    return numbered(values.T)


def clusters() -> pa.Table:
    """10,000 rows of 50 columns, on ten curved sheets."""
    rng = np.random.default_rng(0)
    sheets = [np.sin(rng.normal(size=(1_000, 3)) @ rng.normal(size=(3, 50)) / 2) + rng.normal(size=50) for _ in range(10)]
    return numbered(rng.permutation(np.vstack(sheets)) + rng.normal(0, 0.1, (10_000, 50)))


@cache
def corpus() -> pa.Table:
    """Documents of about 60 words. Each mixes a few topics, and its label leans on which."""
    rng, size = np.random.default_rng(0), DOCUMENTS + HELD_OUT
    letters = rng.integers(ord("a"), ord("z") + 1, (WORDS, 9), dtype=np.uint8)
    words = np.array([bytes(word[: 3 + rank.bit_length() // 3]).decode() for rank, word in enumerate(letters)])
    mixes = rng.dirichlet(np.full(TOPICS, 0.1), size)
    uses = rng.multinomial(10 + rng.poisson(rng.gamma(4, 12.5, size)), mixes)
    topics = np.repeat(np.tile(np.arange(TOPICS), size), uses.ravel())
    ranks = np.zeros_like(topics)
    for topic in range(TOPICS):
        chances = (0.02 + rng.gamma(0.2, 1, WORDS)) / np.arange(3, WORDS + 3)
        ranks[topics == topic] = rng.choice(WORDS, uses[:, topic].sum(), p=chances / chances.sum())
    texts = [" ".join(words[rng.permutation(own)]) for own in np.split(ranks, uses.sum(axis=1).cumsum()[:-1])]
    return pa.table({"text": texts, "y": mixes @ rng.normal(0, 4, TOPICS) + rng.logistic(size=size) > 0})


def documents() -> pa.Table:
    return corpus().slice(0, DOCUMENTS)


def pca(table: pa.Table) -> tuple[np.ndarray, Any]:
    return PCA(10, copy=False).fit_transform(StandardScaler(copy=False).fit_transform(matrix(table))), None


def tsne(table: pa.Table) -> tuple[np.ndarray, Any]:
    return TSNE(n_jobs=-1, random_state=0).fit_transform(matrix(table)), None


def lsa(table: pa.Table) -> tuple[np.ndarray, Any]:
    model = make_pipeline(TfidfVectorizer(dtype=np.float32), TruncatedSVD(TOPICS, random_state=0))
    return model.fit_transform(table["text"].to_pylist()), None


def lda(table: pa.Table) -> tuple[np.ndarray, Any]:
    """One online pass, which is several times as fast as the default of ten passes in batch."""
    topics = LatentDirichletAllocation(TOPICS, learning_method="online", max_iter=1, batch_size=1024, n_jobs=-1, random_state=0)
    model = make_pipeline(CountVectorizer(), topics)
    return model.fit_transform(table["text"].to_pylist()), model


def word2vec(table: pa.Table) -> tuple[np.ndarray, Any]:
    sentences = [text.split() for text in table["text"].to_pylist()]
    vectors = Word2Vec(sentences, vector_size=50, sg=1, epochs=5, workers=os.cpu_count()).wv
    counts = CountVectorizer(analyzer=iter, vocabulary=vectors.key_to_index, dtype=np.float32).transform(sentences)
    return normalize(counts, "l1") @ vectors.vectors, None


@dataclass
class Result:
    """What one side wrote, and its model: the rival's, or featmill's binary and run folder."""

    values: np.ndarray
    model: Any


def variance(_: pa.Table, result: Result) -> float:
    return float(result.values.var(axis=0, dtype=np.float64).sum())


def trust(data: pa.Table, result: Result) -> float:
    return trustworthiness(matrix(data)[:4_000], result.values[:4_000], n_neighbors=10)


def auc(data: pa.Table, result: Result) -> float:
    model = make_pipeline(StandardScaler(), LogisticRegression())
    return cross_val_score(model, result.values, data["y"].to_numpy(), scoring="roc_auc", cv=2).mean()


def stored_topics(binary: Path, run: Path, texts: list[str]) -> tuple[np.ndarray, list[str], np.ndarray]:
    """featmill's shares of new texts, its terms, and each topic's chances of them."""
    source, output = run.with_name("new.parquet"), run.with_name("applied")
    pq.write_table(pa.table({"text": texts}), source)
    time_process([binary, "apply", run, "--input", source, "--output", output, "--quiet"])
    tables = [pq.read_table(path)[0] for path in (run / "fitted").glob("*.parquet")]
    terms, chances = sorted(tables, key=len)
    return matrix(pq.read_table(output)), terms.to_pylist(), chances.to_numpy().reshape(len(terms), -1).T


def perplexity(_: pa.Table, result: Result) -> float:
    """Of the even words of held-out documents, given the shares of topics in their odd words."""
    held_out = [text.split() for text in corpus()["text"][DOCUMENTS:].to_pylist()]
    seen, unseen = ([" ".join(words[start::2]) for words in held_out] for start in (0, 1))
    if isinstance(result.model, tuple):
        shares, terms, chances = stored_topics(result.model[0], result.model[1], seen)
    else:
        shares, terms = result.model.transform(seen), list(result.model[0].get_feature_names_out())
        chances = normalize(result.model[1].components_, "l1")
    counts = CountVectorizer(vocabulary=terms).transform(unseen).tocoo()
    likelihoods = np.einsum("ij,ji->i", shares[counts.row], chances[:, counts.col])
    return float(np.exp(-np.average(np.log(likelihoods), weights=counts.data)))


@dataclass
class Case:
    step: str
    options: dict[str, object]
    data: Callable[[], pa.Table]
    rival: Callable[[pa.Table], tuple[np.ndarray, Any]]
    quality: Callable[[pa.Table, Result], float]
    wanted_ratio: float


CASES = {
    "pca": Case("pca", {"components": 10}, factors, pca, variance, 2),
    "lsa": Case("topics", {"count": TOPICS}, documents, lsa, variance, 2),
    "lda": Case("topics", {"method": "lda", "count": TOPICS}, documents, lda, perplexity, 5),
    "tsne": Case("embed", {"method": "tsne", "sample": 10_000, "standardize": False}, clusters, tsne, trust, 2),
    "word2vec": Case("word2vec", {"epochs": 5}, documents, word2vec, auc, 1),
}


def race(name: str, binary: Path, folder: Path, tries: int) -> tuple[list[object], bool]:
    case, source, output = CASES[name], folder / "in.parquet", folder / "rival.parquet"
    data, models = case.data(), []
    pq.write_table(data.select([column for column in data.column_names if column != "y"]), source, use_dictionary=False)
    types = {"text": "text"} if "text" in data.column_names else {}
    steps = [{case.step: {**case.options, "keep_source": False}}]
    recipe = {"input": {"path": source.name, "types": types}, "steps": steps, "output": name}

    def run_rival() -> None:
        values, model = case.rival(pq.read_table(source))
        pq.write_table(numbered(values), output, use_dictionary=False)
        models.append(model)

    ours = fastest(lambda: time_recipe(binary, recipe, folder), tries)
    theirs = fastest(lambda: time_call(run_rival), tries)
    own = case.quality(data, Result(matrix(pq.read_table(folder / name / "features")), (binary, folder / name)))
    other = case.quality(data, Result(matrix(pq.read_table(output)), models[-1]))
    ratio, shortfall = theirs.seconds / ours.seconds, own / other - 1 if case.quality is perplexity else 1 - own / other
    times = [ours.seconds, theirs.seconds, ratio, ours.cpu_seconds, theirs.cpu_seconds, ours.peak_megabytes]
    return [name, *times, f"{case.quality.__name__}: {own:.6g} and {other:.6g}"], ratio >= case.wanted_ratio and shortfall <= TOLERANCE


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    parser.add_argument("--tries", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [race(name, options.binary, Path(folder), options.tries) for name in options.only]
    header = ["case", "featmill s", "rival s", "ratio", "featmill CPU s", "rival CPU s", "featmill MB", "quality of each"]
    print_table(header, [row for row, _ in results])
    return int(not all(passed for _, passed in results))


if __name__ == "__main__":
    sys.exit(main())
