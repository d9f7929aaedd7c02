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
        # Each folder imports only itself and the folders below it in docs/architecture.md.
        gateway:
          files: ["**/internal/gateway/**", "!$test"]
          deny: [&operator { pkg: pincer/internal/operator, desc: imports point down }]
        importer:
          files: ["**/internal/importer/**", "!$test"]
          deny: [*operator, &gateway { pkg: pincer/internal/gateway, desc: imports point down }]
        intake:
          files: ["**/internal/intake/**", "!$test"]
          deny: [*operator, *gateway, &importer { pkg: pincer/internal/importer, desc: imports point down }]
        queue:
          files: ["**/internal/queue/**", "!$test"]
          deny: [*operator, *gateway, *importer, &intake { pkg: pincer/internal/intake, desc: imports point down }]
        agent:
          files: ["**/internal/agent/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, &queue { pkg: pincer/internal/queue, desc: imports point down }]
        deliver:
          files: ["**/internal/deliver/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, &agent { pkg: pincer/internal/agent, desc: imports point down }]
        store:
          files: ["**/internal/store/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, *agent, &deliver { pkg: pincer/internal/deliver, desc: imports point down }]
        route:
          files: ["**/internal/route/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, *agent, *deliver, &store { pkg: pincer/internal/store, desc: imports point down }]
        model:
          files: ["**/internal/model/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, *agent, *deliver, *store, &route { pkg: pincer/internal/route, desc: imports point down }]
        config:
          files: ["**/internal/config/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, *agent, *deliver, *store, *route, &model { pkg: pincer/internal/model, desc: imports point down }]
        channel:
          files: ["**/internal/channel/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, *agent, *deliver, *store, *route, *model, &config { pkg: pincer/internal/config, desc: imports point down }]
        chat:
          files: ["**/internal/chat/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, *agent, *deliver, *store, *route, *model, *config, &channel { pkg: pincer/internal/channel, desc: imports point down }]
        support:
          files: ["**/internal/support/**", "!$test"]
          deny: [*operator, *gateway, *importer, *intake, *queue, *agent, *deliver, *store, *route, *model, *config, *channel, &chat { pkg: pincer/internal/chat, desc: imports point down }]
    forbidigo:
      forbid:
        - { pattern: '^rapid\.(Make)?Check$', msg: "use property.Check, which is seeded" }
        - { pattern: '^tx\.AddReply$', msg: "messages enter the outbox through deliver.Delivery.Add" }
        - { pattern: '^tx\.Enqueue$', msg: "jobs enter the queue through queue.Submit" }
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [forbidigo], text: "jobs enter|messages enter", path: '_test\.go$|queue/queue\.go$|deliver/outbox\.go$' }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [pincer]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
