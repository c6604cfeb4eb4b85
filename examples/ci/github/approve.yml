# Trusted. Plans what was merged, and asks a person to approve that plan for the next change window.
name: approve

on:
  push:
    branches: [main] # the protected default branch

permissions:
  actions: read
  contents: read

env:
  REMEDY_URL: ${{ vars.REMEDY_URL }}
  REMEDY_SHA256: ${{ vars.REMEDY_SHA256 }}

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install remedy
        run: ./install-remedy.sh "$RUNNER_TEMP/remedy" && echo "$RUNNER_TEMP/remedy" >> "$GITHUB_PATH"
      - name: Fetch the last state
        env:
          GH_TOKEN: ${{ github.token }}
        run: ./last-state.sh "$RUNNER_TEMP"
      # Exit status 1 may mean only that some host has no state. The plan is then written, and says so.
      - name: Plan
        run: |
          remedy plan --state "$RUNNER_TEMP/state.json" --out "$RUNNER_TEMP/plan.json" --format markdown \
            >> "$GITHUB_STEP_SUMMARY" || test -s "$RUNNER_TEMP/plan.json"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/plan.json

  # The run succeeds, and so counts for apply.yml, only once this job has been let through.
  approve:
    needs: plan
    runs-on: ubuntu-latest
    environment: approval # give it required reviewers
    steps:
      - run: echo "The plan for $GITHUB_SHA is approved."
