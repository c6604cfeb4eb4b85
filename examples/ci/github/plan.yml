# Untrusted. Plans from the last state, with no secret and no way to a host. Its plan is read, and never applied.
name: plan

on: pull_request

permissions:
  actions: read
  contents: read
  pull-requests: write

env:
  REMEDY_URL: ${{ vars.REMEDY_URL }}
  REMEDY_SHA256: ${{ vars.REMEDY_SHA256 }}

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge, and the base that it is on
          persist-credentials: false
      - name: Install remedy
        run: ./install-remedy.sh "$RUNNER_TEMP/remedy" && echo "$RUNNER_TEMP/remedy" >> "$GITHUB_PATH"
      - name: Check
        run: remedy fmt --check --diff && remedy validate
      - name: Fetch the last state
        env:
          GH_TOKEN: ${{ github.token }}
        run: ./last-state.sh "$RUNNER_TEMP"
      # Exit status 1 may mean only that some host has no state. The plan is then written, and says so.
      - name: Plan
        run: |
          git worktree add "$RUNNER_TEMP/base" HEAD^1
          plan() { remedy plan --state "$RUNNER_TEMP/state.json" "$@"; }
          plan -C "$RUNNER_TEMP/base" --out "$RUNNER_TEMP/base.json" > /dev/null || test -s "$RUNNER_TEMP/base.json"
          plan --out "$RUNNER_TEMP/plan.json" --compare "$RUNNER_TEMP/base.json" --format markdown \
            > "$RUNNER_TEMP/comment.md" || test -s "$RUNNER_TEMP/plan.json"
          remedy show "$RUNNER_TEMP/plan.json" --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        if: github.event.pull_request.head.repo.full_name == github.repository # a fork's token cannot
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
