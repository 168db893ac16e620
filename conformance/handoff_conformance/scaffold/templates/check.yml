name: @NAME@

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
      - uses: actions/checkout@@CHECKOUT@
        with:
          persist-credentials: false
@SETUP@
      - name: Install handoff-conformance
        run: pipx install @RUNNER@
      - name: Check the SDK@DIRECTORY@
        run: handoff-conformance check
      - uses: actions/upload-artifact@@UPLOAD@
        if: ${{ !cancelled() }}
        with:
          name: handoff-conformance
          path: |
            @FOLDER@/results.json
            @FOLDER@/report.html
