# Trusted. In the change window, carries out what the approved plan for the default branch allows.
name: apply

on:
  schedule:
    - cron: "30 5 * * 6" # UTC, ahead of the window in summer and winter; --wait covers the rest
  workflow_dispatch:

permissions:
  actions: read
  contents: read

concurrency: apply

env:
  REMEDY_URL: ${{ vars.REMEDY_URL }}
  REMEDY_SHA256: ${{ vars.REMEDY_SHA256 }}

jobs:
  apply:
    runs-on: self-hosted
    environment: hosts # limit it to the default branch
    timeout-minutes: 360 # longer than the wait and the window together
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install remedy
        run: ./install-remedy.sh "$RUNNER_TEMP/remedy" && echo "$RUNNER_TEMP/remedy" >> "$GITHUB_PATH"
      - name: Fetch the approved plan
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh run list --workflow approve.yml --event push --branch "$GITHUB_REF_NAME" --commit "$GITHUB_SHA" \
            --status success --limit 1 --json databaseId --jq '.[0].databaseId // error("this commit has no approved plan")')
          gh run download "$run" --name plan --dir "$RUNNER_TEMP"
          echo "TICKET=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$run" >> "$GITHUB_ENV"
      - name: Apply
        env:
          SSH_KEY: ${{ secrets.SSH_KEY }}
        run: |
          eval "$(ssh-agent)" && trap 'ssh-agent -k' EXIT
          ssh-add - <<< "$SSH_KEY"
          remedy apply --within "$RUNNER_TEMP/plan.json" --ticket "$TICKET" --wait --auto-approve --out after.json
      - name: Report
        if: ${{ !cancelled() && hashFiles('after.json') != '' }}
        run: remedy report --state after.json --format html --out report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence
          path: |
            after.json
            report.html
