name: Hand-off parity

# Not on every pull request, since a merge in the other repository would then fail unrelated work here.
on:
  schedule:
    - cron: "17 5 * * *"
  pull_request:
    paths:
      - @OUR_FILES@
      - conformance/parity-baseline.json
      - .github/workflows/handoff-parity.yml
  workflow_dispatch:

permissions:
  contents: read

jobs:
  parity:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
      # If that repository keeps its snapshots elsewhere, change the folder here and in the last step.
      - uses: actions/checkout@v6
        with:
          repository: @REPOSITORY@
          token: ${{ secrets.PARITY_TOKEN || github.token }} # the secret is needed only if it is private
          persist-credentials: false
          path: other-repository
          sparse-checkout: /conformance/snapshots/
          sparse-checkout-cone-mode: false
      - name: Install handoff-conformance
        run: pipx install @RUNNER@
      - name: Compare the snapshots
        run: >-
          handoff-conformance parity @OUR_FOLDER@ other-repository/conformance/snapshots
          --baseline conformance/parity-baseline.json
