name: record

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      accept:
        description: Accept the slowdowns so far, and judge from this run on
        type: boolean

permissions:
  contents: write # to push to the branch bench-history

# No concurrency group: one would cancel waiting runs. .ci/record copes with rivals.
jobs:
  record:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
          check-latest: true
      - run: make record SUMMARY="$GITHUB_STEP_SUMMARY"
        env:
          ACCEPT: ${{ inputs.accept }}
