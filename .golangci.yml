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
    # The direction of imports in docs/architecture.md. The compiler forbids the
    # reverse of an import that exists; these forbid the rest.
    depguard:
      rules:
        below-the-agent:
          files: ["**/runtime/**", "**/hostfuncs/**", "**/identity/**", "!$test"]
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/agent, desc: the agent is above the runtime}
            - {pkg: github.com/deerflow-wasm/deerflow/gateway, desc: the gateway is above the runtime}
            - {pkg: github.com/deerflow-wasm/deerflow/internal/config, desc: take options instead}
            - {pkg: github.com/deerflow-wasm/deerflow/internal/store, desc: declare the interface that you use}
        below-the-gateway:
          files: ["**/agent/**", "!$test"]
          deny:
            - {pkg: github.com/deerflow-wasm/deerflow/gateway, desc: the gateway is above the agent}
            - {pkg: github.com/deerflow-wasm/deerflow/internal/config, desc: take options instead}
            - {pkg: github.com/deerflow-wasm/deerflow/internal/store, desc: declare the interface that you use}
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
        # A new plugin gets a copy of these packages (kit.go), and its go.mod requires nothing else.
        pdktest:
          files: ["**/pdk/pdktest/*.go", "**/hostfuncs/*.go", "**/hostfuncs/internal/hostrule/*.go", "**/internal/internalapi/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/deerflow-wasm/deerflow/hostfuncs
            - github.com/deerflow-wasm/deerflow/identity
            - github.com/deerflow-wasm/deerflow/internal/files/confine
            - github.com/deerflow-wasm/deerflow/internal/internalapi
            - github.com/deerflow-wasm/deerflow/internal/keylock
            - github.com/deerflow-wasm/deerflow/pdk
        pdk:
          files: ["**/pdk/*.go", "**/pdk/internal/**", "!$test"]
          allow: [$gostd, github.com/deerflow-wasm/deerflow/pdk]
          deny:
            - {pkg: net/http, desc: it triples a plugin's resident size; use pdkhttp}
formatters:
  enable:
    - gofmt
