# yaml-language-server: $schema=../schemas/recipe.schema.json
# Click-through features from categories with long tails.
version: 1
input: ../sample_data/impressions.parquet
target: clicked
ids: [impression_id]
split: {time: shown, after: 2026-01-11} # Judged on the last day.
steps:
  - dedupe: {columns: [impression_id]} # Loggers retry.
  - cross: {columns: [ad, device]}
  - cross: {columns: [site, slot]}
  - count_encode: {columns: [user, site, ad], keep_source: true}
  # New users keep coming, and a hash needs no list of them.
  - hash: {columns: [user], buckets: 1024}
  # Each row sees the click rate as it was known then: clicks are reported up to an hour late.
  - target_encode: {columns: [site, ad, ad_x_device, site_x_slot], time: shown, gap: 1h, smoothing: 20}
  # The first hour has no earlier rows.
  - impute: {columns: {from: target_encode}, numeric: mean}
  - one_hot: {columns: [device]}
  - drop: {columns: [shown]}
output: ../out/click_through
