# yaml-language-server: $schema=../schemas/recipe.schema.json
# Whether a guest will come back, from a review in English or Chinese.
version: 1
input: {path: ../sample_data/reviews.parquet, types: {review: text}}
target: returned
ids: [review_id]
split: {holdout: 0.2, stratify: true}
steps:
  - text_stats: {} # Before cleaning, which hides capitals.
  - entities: {find: [money, url]}
  - clean_text: {strip: [html, urls]}
  - tokenize: {stop_words: en, stem: true, ngrams: [1, 2]} # Pairs tell "not fresh" from "fresh".
  - topics: {count: 4}
  - vectorize: {method: tfidf, min_df: 3}
  - select: {columns: [review_tokens_vector], method: chi2, k: 60}
output: ../out/reviews
