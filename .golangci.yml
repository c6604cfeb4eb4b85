version: "2"

run:
  build-tags: [long, vm, own]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - exhaustive
    - gochecknoinits
    - gocognit
    - misspell
    - nolintlint
    - unconvert
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        config:
          list-mode: lax
          files: ["**/config/**", "!$test"]
          allow: [remedy/planner/sid]
          deny:
            - { pkg: remedy/planner, desc: config is below the planner }
            - { pkg: remedy/executor, desc: config is below the executor }
            - { pkg: remedy/providers, desc: config uses no provider }
            - { pkg: remedy/cmd, desc: nothing imports cmd }
        planner:
          list-mode: lax
          files: ["**/planner/**", "!$test"]
          deny:
            - { pkg: remedy/executor, desc: the planner is below the executor }
            - { pkg: remedy/providers, desc: the planner is pure }
            - { pkg: remedy/cmd, desc: nothing imports cmd }
            - { pkg: os, desc: the planner is pure }
            - { pkg: net/http, desc: the planner is pure }
        providers:
          list-mode: lax
          files: ["**/providers/**", "!$test"]
          allow: [remedy/config/base, remedy/config/scap, remedy/planner/edit, remedy/planner/plan, remedy/planner/platform, remedy/planner/sid, remedy/planner/state]
          deny:
            - { pkg: remedy/config, desc: providers may use config/base and config/scap alone }
            - { pkg: remedy/planner, desc: providers may use the planner's leaves alone }
            - { pkg: remedy/executor, desc: providers are below the executor }
            - { pkg: remedy/cmd, desc: nothing imports cmd }
        executor:
          list-mode: lax
          files: ["**/executor/**", "!$test"]
          deny:
            - { pkg: remedy/cmd, desc: nothing imports cmd }
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
