name: Hand-off conformance

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
@SETUP@
      - name: Install handoff-conformance
        run: pipx install @REQUIREMENT@
      - name: Judge the SDK
        run: >-
          handoff-conformance check --driver "@DRIVER@"
          --baseline conformance/baseline.json --json results.json --html report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: handoff-conformance
          path: |
            results.json
            report.html
