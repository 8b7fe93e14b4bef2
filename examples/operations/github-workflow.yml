# Save as .github/workflows/recipes.yml, and set the repository variables FEATMILL_GIT (featmill's clone URL)
# and FEATMILL_REV (the commit that wrote the lock files).
name: recipes
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/featmill
          key: featmill-${{ runner.os }}-${{ runner.arch }}-${{ vars.FEATMILL_REV }}
      - name: Install featmill
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.FEATMILL_GIT }}
          REV: ${{ vars.FEATMILL_REV }}
        run: |
          rustup update stable
          cargo install --locked --git "$GIT" --rev "$REV" featmill
      - run: featmill validate pipelines/*.yaml
      - run: featmill verify pipelines/*.yaml
