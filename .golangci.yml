version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usetesting
  exclusions:
    presets:
      - std-error-handling
  settings:
    # The direction of imports in docs/architecture.md.
    depguard:
      rules:
        # The leaves import only each other.
        leaves:
          files: ["**/identity/**", "**/internal/{files,schema,text,contention,internalapi}/**", "**/internal/telemetry/{buildinfo,logs,tracing}/**", "**/gateway/{edge,control}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/deerflow-wasm/deerflow/identity
            - github.com/deerflow-wasm/deerflow/internal/files
            - github.com/deerflow-wasm/deerflow/internal/schema
            - github.com/deerflow-wasm/deerflow/internal/text
            - github.com/deerflow-wasm/deerflow/internal/contention
            - github.com/deerflow-wasm/deerflow/internal/internalapi
            - github.com/deerflow-wasm/deerflow/internal/telemetry/logs
            - github.com/deerflow-wasm/deerflow/internal/telemetry/tracing
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow, desc: it is above this package}
        # Each of these rules exempts the folders that may import its package.
        importers-of-cli:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/cmd/deerflow/**", "!**/internal/cli/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/cli, desc: it is above this package}
        importers-of-gateway:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/internal/cli/**", "!**/gateway/**"]
          list-mode: lax
          allow:
            - github.com/deerflow-wasm/deerflow/gateway/edge
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/gateway, desc: it is above this package}
        importers-of-app:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/internal/{cli,app}/**", "!**/gateway/**", "!${base-path}/*.go"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/app, desc: it is above this package}
        importers-of-config:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/internal/{cli,app,config}/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/config, desc: it is above this package}
        importers-of-author:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/cmd/deerflow/**", "!**/internal/{cli,app/install,author}/**", "!${base-path}/*.go"]
          list-mode: lax
          allow:
            - github.com/deerflow-wasm/deerflow/internal/author/standin # pdktest shares it
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/author, desc: it is above this package}
        importers-of-lead:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/internal/{cli,app,config,lead,author/cases}/**", "!**/gateway/**", "!${base-path}/*.go"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/lead, desc: it is above this package}
        importers-of-observe:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/internal/{cli,app,config}/**", "!**/gateway/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/telemetry/observe, desc: it is above this package}
        importers-of-auth:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/internal/{cli,app,config,auth,lead/mcpclient}/**", "!**/gateway/**"]
          list-mode: lax
          allow:
            - github.com/deerflow-wasm/deerflow/internal/author
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/auth, desc: it is above this package}
        importers-of-store:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/internal/{cli,app,config,auth,store}/**", "!**/gateway/**"]
          list-mode: lax
          allow:
            - github.com/deerflow-wasm/deerflow/internal/store/threadrows
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/store, desc: it is above this package}
        below-the-agent:
          files: ["**/runtime/**", "**/hostfuncs/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/agent, desc: it is above this package}
        below-the-runtime:
          files: ["**/hostfuncs/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/runtime, desc: it is above this package}
        only-for-tests:
          files: ["$all", "!$test", "!**/internal/{testing,cmd}/**", "!**/{agenttest,wat}/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/internal/testing, desc: it is for tests}
        sandbox:
          files: ["**/runtime/internal/{sandbox,prepare,linear,modcache,compilechild}/**", "!$test"]
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/hostfuncs, desc: the sandbox knows no plugin}
            - {pkg: github.com/deerflow-wasm/deerflow/runtime/bundle, desc: the sandbox knows no plugin}
            - {pkg: github.com/deerflow-wasm/deerflow/identity, desc: the sandbox knows no user}
            - {pkg: net/http, desc: the sandbox knows no HTTP}
        no-wasm:
          files: ["**/hostfuncs/**", "**/runtime/bundle/**", "**/gateway/**", "!$test"]
          deny:
            - {pkg: github.com/tetratelabs/wazero, desc: call guests through the runtime}
            - {pkg: github.com/extism, desc: call guests through the runtime}
        no-database:
          files: ["$all", "!**/internal/store/**", "!**/internal/testing/clustertest/**", "!$test"]
          deny:
            - {pkg: go.etcd.io/bbolt, desc: only the store knows a database}
            - {pkg: github.com/jackc/pgx, desc: only the store knows a database}
        # A new plugin gets a copy of these packages (kit.go), and its go.mod (in internal/author/scaffold) requires only these modules.
        pdktest:
          files: ["**/pdk/pdktest/*.go", "**/hostfuncs/*.go", "**/hostfuncs/internal/hostrule/*.go", "**/internal/internalapi/*.go", "**/internal/files/blockfs/*.go", "**/internal/author/standin/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/go-json-experiment/json
            - github.com/google/uuid
            - github.com/netresearch/go-cron
            - github.com/deerflow-wasm/deerflow/runtime/bundle
            - github.com/deerflow-wasm/deerflow/internal/author/standin
            - github.com/deerflow-wasm/deerflow/internal/schema
            - github.com/deerflow-wasm/deerflow/internal/text/excerpt
            - github.com/deerflow-wasm/deerflow/hostfuncs
            - github.com/deerflow-wasm/deerflow/identity
            - github.com/deerflow-wasm/deerflow/internal/files/blockfs
            - github.com/deerflow-wasm/deerflow/internal/files/confine
            - github.com/deerflow-wasm/deerflow/internal/internalapi
            - github.com/deerflow-wasm/deerflow/internal/contention/keylock
            - github.com/deerflow-wasm/deerflow/pdk
        pdk:
          files: ["**/pdk/*.go", "**/pdk/internal/**", "!$test"]
          allow: [$gostd, github.com/deerflow-wasm/deerflow/pdk]
          deny:
            - {pkg: net/http, desc: it triples a plugin's resident size; use pdkhttp}
formatters:
  enable:
    - gofmt
