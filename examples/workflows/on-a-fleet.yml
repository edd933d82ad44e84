# Submits to a Fairtrial server, which holds the providers' keys. Each model gets a comment of its own.
name: Evaluate
on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

jobs:
  evaluate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        model: [claude-sonnet-4-5, gpt-5.5]
    steps:
      - uses: actions/checkout@v5
      - uses: your-org/fairtrial@main
        with:
          experiment: evals/experiment.yaml
          server: ${{ vars.FAIRTRIAL_URL }}
          token: ${{ secrets.FAIRTRIAL_TOKEN }}
          # A push has no merge base, so it is compared with what the branch held before.
          baseline-ref: ${{ github.event_name == 'push' && github.event.before || '' }}
          args: --model ${{ matrix.model }} --reuse 24h
