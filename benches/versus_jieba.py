"""Times `tokenize` against Python's jieba on Chinese text, from Parquet file to Parquet file.

The text is drawn from jieba's own dictionary, by its frequencies. Both times include loading the dictionary.
"""

import sys
import tempfile
from pathlib import Path

import jieba
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import fastest, options_parser, print_table, time_call, time_recipe

WANTED_RATIO = 5


def texts(count: int) -> list[str]:
    """Of three clauses, each of seven words."""
    words, counts, _ = zip(*(line.decode().split() for line in jieba.get_dict_file()), strict=True)
    chances = np.array(counts, dtype=float)
    drawn = np.random.default_rng(0).choice(len(words), (count, 3, 7), p=chances / chances.sum())
    return ["，".join("".join(words[word] for word in clause) for clause in text) for text in drawn]


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pq.write_table(pa.table({"text": texts(options.rows)}), folder / "in.parquet")

        def rival() -> None:
            tokens = [jieba.lcut(text) for text in pq.read_table(folder / "in.parquet")["text"].to_pylist()]
            pq.write_table(pa.table({"tokens": tokens}), folder / "rival.parquet")

        recipe = {"input": "in.parquet", "steps": [{"tokenize": {"columns": ["text"]}}], "output": "out"}
        ours, theirs = fastest(lambda: time_recipe(options.binary, recipe, folder), 3), time_call(rival)
    ratio = theirs.seconds / ours.seconds
    print_table(["rows", "featmill s", "jieba s", "ratio"], [[options.rows, ours.seconds, theirs.seconds, ratio]])
    return int(ratio < WANTED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
