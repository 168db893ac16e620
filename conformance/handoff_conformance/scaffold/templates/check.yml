name: Hand-off conformance

on:
  push:
    branches: [@BRANCH@]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
@SETUP@
      - name: Install handoff-conformance
        run: pipx install @RUNNER@
      - name: Check the SDK
        run: handoff-conformance check
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: handoff-conformance
          path: |
            conformance/results.json
            conformance/report.html
