# Copy to .gitlab-ci.yml. Add two pipeline schedules, one with JOB=scan and one with JOB=apply.
# SSH_KEY and SIGNING_KEY are protected file variables, and the runner tagged "hosts" takes protected branches only.
# SIGNING_KEY is an SSH key that opens no host, and the plain variable SIGNING_PUBLIC_KEY is its public half.
# store.sh signs the state and the approved plans with it, so no other branch can supply one.

variables:
  STATE: remedy-state/latest/state.json
  APPROVED: remedy-plan/$CI_COMMIT_SHA/plan.json

default:
  image: buildpack-deps:trixie-scm
  before_script:
    - work=$(mktemp -d)
    - ./install-remedy.sh "$work/bin" && export PATH="$work/bin:$PATH"

.hosts:
  tags: [hosts]
  script:
    - eval "$(ssh-agent)"
    - ssh-add - < "$SSH_KEY"

scan:
  extends: .hosts
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $JOB == "scan"
  script:
    - !reference [.hosts, script]
    - remedy scan --out state.json || scan=$?
    - test -s state.json
    # Only the first scan may lack a last state. The job fails for a forged one, and if something got worse.
    - ./store.sh get "$STATE" "$work/last.json" || last=$?
    - ./store.sh put "$STATE" state.json
    - if [ "${last:-0}" != 3 ]; then remedy diff "$work/last.json" state.json --detailed-exitcode; fi
    - exit "${scan:-0}" # for a host that was not reached

plan:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - remedy fmt --check --diff
    - remedy validate
    - ./store.sh get "$STATE" "$work/state.json"
    - git worktree add "$work/base" "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    # Exit status 1 may mean only that some host has no state. The plan is then written, and says so.
    - remedy -C "$work/base" plan --state "$work/state.json" --out "$work/base.json" > /dev/null || test -s "$work/base.json"
    - remedy plan --state "$work/state.json" --out "$work/plan.json" --compare "$work/base.json" --format markdown > plan.md || test -s "$work/plan.json"
    - remedy show "$work/plan.json"
  artifacts:
    expose_as: remedy plan
    paths: [plan.md]

# A merge request's plan is only read. The one that is applied is made from what was merged, and a person approves it.
.merged:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

propose:
  extends: .merged
  script:
    - ./store.sh get "$STATE" "$work/state.json"
    - remedy plan --state "$work/state.json" --out plan.json || test -s plan.json
  artifacts:
    paths: [plan.json]

approve:
  extends: .merged
  needs: [propose]
  when: manual
  script:
    - ./store.sh put "$APPROVED" plan.json

apply:
  extends: .hosts
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $JOB == "apply"
  resource_group: hosts
  timeout: 6h
  script:
    - !reference [.hosts, script]
    - ./store.sh get "$APPROVED" "$work/plan.json"
    - remedy apply --within "$work/plan.json" --ticket "$CI_PIPELINE_URL" --wait --auto-approve --out after.json
  artifacts:
    when: always
    paths: [after.json]
