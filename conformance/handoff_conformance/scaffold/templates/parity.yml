name: @NAME@

# Not on every pull request, since a merge in the other repository would then fail unrelated work here.
on:
  schedule:
    - cron: "17 5 * * *"
  pull_request:
    paths:
      - @OUR_FILES@
      - @BASELINE_FILE@
      - @WORKFLOW@
  workflow_dispatch:

permissions:
  contents: read

jobs:
  parity:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@@CHECKOUT@
        with:
          persist-credentials: false
      # A change to both repositories is compared with the other's branch of the same name, where there is one.
      # If that repository keeps its snapshots elsewhere, change the folder in the next two steps and in the last.
      - id: same-branch
        if: github.event_name == 'pull_request'
        continue-on-error: true
        uses: actions/checkout@@CHECKOUT@
        with:
          repository: @REPOSITORY@
          ref: ${{ github.head_ref }}
          token: ${{ secrets.PARITY_TOKEN || github.token }}
          persist-credentials: false
          path: @THEIR_CHECKOUT@
          sparse-checkout: /@THEIR_FOLDER@/
          sparse-checkout-cone-mode: false
      - if: steps.same-branch.outcome != 'success'
        uses: actions/checkout@@CHECKOUT@
        with:
          repository: @REPOSITORY@
          token: ${{ secrets.PARITY_TOKEN || github.token }} # the secret is needed only if it is private
          persist-credentials: false
          path: @THEIR_CHECKOUT@
          sparse-checkout: /@THEIR_FOLDER@/
          sparse-checkout-cone-mode: false
      - name: Install handoff-conformance
        run: pipx install @RUNNER@
      - name: Compare the snapshots@DIRECTORY@
        run: >-
          handoff-conformance parity @OUR_FOLDER@ other-repository/@THEIR_FOLDER@
          --baseline @BASELINE@
