name: CI

on:
  push:
    branches: [main]
  pull_request:
  # New vulnerabilities turn up without a new commit.
  schedule:
  - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v5
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache-dependency-path: "**/go.sum"
    - uses: mamba-org/setup-micromamba@v2
    # The end-to-end suite's node needs root.
    - run: sudo --preserve-env env "PATH=$PATH" bash .ci/run

  vulnerabilities:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
    - uses: actions/checkout@v5
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        check-latest: true
    - run: make vulncheck
