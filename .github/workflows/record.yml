name: record

on:
  push:
    branches: [main]

permissions:
  contents: write # to push to the branch bench-history

concurrency: record # one push to that branch at a time

jobs:
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make record SUMMARY="$GITHUB_STEP_SUMMARY"
