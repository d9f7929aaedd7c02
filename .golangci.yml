version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        adapters:
          files: ["**/internal/channel/**"]
          deny:
            - { pkg: pincer/internal/admit, desc: adapters report facts and the core decides }
            - { pkg: pincer/internal/route, desc: adapters report facts and the core decides }
            - { pkg: pincer/internal/store, desc: adapters hand messages to their host }
            - { pkg: pincer/internal/config, desc: adapters get their own settings only }
    forbidigo:
      forbid:
        - { pattern: '^rapid\.(Make)?Check$', msg: "use property.Check, which is seeded" }
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [pincer]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
