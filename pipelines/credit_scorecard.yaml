# yaml-language-server: $schema=../schemas/recipe.schema.json
# A scorecard: every feature becomes a few bins, and every bin its weight of evidence.
version: 1
input: ../sample_data/loans.parquet
target: defaulted
ids: [loan_id]
split: {time: applied, holdout: 0.2} # Judged on the latest applications.
steps:
  # A broken feed stops here, in training and in scoring.
  - check: {columns: [loan_id], not_null: true, unique: true}
  - check: {columns: [age], not_null: true, min: 18, max: 100}
  - check: {columns: [housing], allowed: [own, rent, family]}
  - derive: {columns: {loan_to_income: amount / income}}
  - drop: {columns: [applied]}
  # The bureau's codes are no amounts: -9 is no file, and -7 no arrears. Each gets a bin of its own.
  - bin: {columns: [bureau_score, months_since_arrears], method: tree, bins: 5, monotonic: auto, special: [-9, -7]}
  - bin: {columns: {kind: numeric}, method: tree, bins: 5, monotonic: auto}
  - group_rare: {columns: [purpose], min_share: 0.02}
  - select: {method: mutual_info, threshold: 0.002}
  # Warns when applicants no longer resemble those that the scorecard was built on.
  - check: {max_psi: 0.25, severity: warn}
  - woe: {}
output: ../out/credit_scorecard
