# yaml-language-server: $schema=../../schemas/recipe.schema.json
version: 1
vars:
  # A table of daily partitions, such as events/day=2026-01-31/.
  events: /srv/clicks/events
  # The last day to learn from. The clock is never read, so a rerun gives the same fit.
  until: null
input:
  path: ${events}
  partitions: {day: {last: 28, until: "${until}"}}
target: clicked
ids: [event_id]
steps:
  # The output is partitioned by day too, and its folders' names hold that column.
  - drop: {columns: [day]}
  - impute: {indicator: true}
  - target_encode: {columns: [site]}
  - one_hot: {}
  - scale: {}
