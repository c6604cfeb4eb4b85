# Trusted. Publishes the state that pull requests plan against, and fails if something got worse since the last.
name: scan

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read

env:
  REMEDY_URL: ${{ vars.REMEDY_URL }}
  REMEDY_SHA256: ${{ vars.REMEDY_SHA256 }}

jobs:
  scan:
    runs-on: self-hosted
    environment: hosts # limit it to the default branch
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install remedy
        run: ./install-remedy.sh "$RUNNER_TEMP/remedy" && echo "$RUNNER_TEMP/remedy" >> "$GITHUB_PATH"
      - name: Scan
        env:
          SSH_KEY: ${{ secrets.SSH_KEY }}
        run: |
          eval "$(ssh-agent)" && trap 'ssh-agent -k' EXIT
          ssh-add - <<< "$SSH_KEY"
          remedy scan --out state.json
      # A host that was not reached fails the step above, and the others are still in the state.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: state
          path: state.json
          if-no-files-found: error
      - name: Check for drift
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          last=$(mktemp -d)
          ./last-state.sh "$last" || exit $(($? != 3)) # the first scan has nothing to compare with
          remedy diff "$last/state.json" state.json --format markdown --detailed-exitcode >> "$GITHUB_STEP_SUMMARY"
