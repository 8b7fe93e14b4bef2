# yaml-language-server: $schema=../schemas/recipe.schema.json
# How long a delivery will take, from when and where it was ordered and how its kitchen has done lately.
version: 1
input: ../sample_data/deliveries.parquet
target: minutes
ids: [order_id]
split: {holdout: 0.2, time: ordered}
steps:
  - time_parts: {columns: [ordered], parts: [weekday, hour], zone: Asia/Shanghai}
  - distance: {from: [kitchen_lat, kitchen_lon], to: [lat, lon]}
  - geohash: {lat: lat, lon: lon, precision: 5}
  # An order's minutes are known only once it has arrived. `apply` reads earlier orders from --history.
  - rolling: {columns: [minutes], by: kitchen, time: ordered, window: [1d, 7d], gap: 90m, stats: [count, mean]}
  - impute: {columns: {from: rolling}, numeric: mean}
  - target_encode: {columns: [geohash]}
  - impute: {columns: [geohash_target], numeric: mean}
  - one_hot: {columns: [ordered_hour, ordered_weekday]}
  - drop: {columns: [ordered, kitchen, kitchen_lat, kitchen_lon, lat, lon]}
  - evaluate: {}
output: ../out/deliveries
