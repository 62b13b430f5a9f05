version: "3"

vars:
  # Every build tag that hides Go code from `go test ./...`.
  TAGS: author,bubblewrap,clients,cluster,documents,everything,llm,npm,python,release,ship,toolchains
  # The Go modules besides the main one.
  MODULES: builtins internal/testing/openaioracle
  # A test binary does not know wazero's version. Told it by the linker, it shares compiled Python with the real binary.
  AS_THE_BINARY: -X github.com/tetratelabs/wazero/internal/version.version=$(go list -m -f '{{`{{.Version}}`}}' github.com/tetratelabs/wazero)

includes:
  mcp: {taskfile: tasks/mcp.yml, flatten: true}
  shell: {taskfile: tasks/shell.yml, flatten: true}
  documents: {taskfile: tasks/documents.yml, flatten: true}
  python: {taskfile: tasks/python.yml, flatten: true}
  web: {taskfile: tasks/web.yml, flatten: true}
  author: {taskfile: tasks/author.yml, flatten: true}
  lint: {taskfile: tasks/lint.yml, flatten: true}
  ship: {taskfile: tasks/ship.yml, flatten: true}
  cluster: {taskfile: tasks/cluster.yml, flatten: true}
  release: {taskfile: tasks/release.yml, flatten: true}

tasks:
  default:
    cmd: task --list
    silent: true

  test:
    desc: Run the tests that need only Go
    cmd: go test ./...

  test:migrate:
    desc: Move a deployment to PostgreSQL and back (Linux; needs Debian's postgresql)
    cmd: go test -count=1 -tags cluster -run 'PostgreSQLAndBack|SecretsOnPostgreSQL' ./cmd/deerflow

  test:race:
    desc: Run the tests of the concurrent core, or of the packages named after --, under the race detector (needs a C compiler)
    vars:
      # Instrumented, wazero's compiler takes minutes for a built-in guest. It shares nothing with our code.
      COMPILER: github.com/tetratelabs/wazero/internal/engine/wazevo
      CORE: ./agent ./hostfuncs ./internal/app/runs ./internal/store/... ./internal/contention/... ./runtime ./runtime/internal/sandbox
    cmd: >-
      go test -race -gcflags={{.COMPILER}}/backend/...=-race=false -gcflags={{.COMPILER}}/frontend=-race=false -gcflags={{.COMPILER}}/ssa=-race=false
      -skip 'WhatTheyDidBefore|WhatItDidBefore|CostlyCompilation' {{.CLI_ARGS | default .CORE}}

  test:modules:
    desc: Test the built-in guests' sources, and our wire types against OpenAI's SDK (needs only Go)
    cmds:
      - for: {var: MODULES}
        cmd: go test -C {{.ITEM}} ./...

  test:guests:
    desc: Build the built-in guests again, and compare the bytes with those committed (needs what .ci/run installs)
    cmd: go run ./internal/cmd/buildguests -check

  test:toolchains:
    desc: Compare prepared C and Rust guests with their originals, and run a C++ guest that throws (needs clang, lld, and Rust for wasm32-unknown-unknown)
    cmd: go test -count=1 -tags toolchains -run 'RustAndC|CxxGuestUnwinds' ./runtime/internal/sandbox

  test:clients:
    desc: Drive the server with the official LangGraph SDKs (needs Node 20 and Python 3.11)
    deps: [setup:clients]
    cmd: go test -count=1 -tags clients -run OfficialClients ./gateway

  test:llm:
    desc: Chat with a small real model under llama.cpp and Ollama (needs micromamba and Python; downloads all three)
    cmds:
      - sh agent/model/testdata/llm/setup.sh
      - go test -count=1 -v -tags llm -run ServesARealModel ./agent/model

  test:web:
    desc: Drive the real binary's workspace in a browser (needs Node 20, and chromium-headless-shell on PATH)
    deps: [setup:web]
    dir: gateway/web
    cmd: npx playwright test {{.CLI_ARGS}}

  test:firefox:
    desc: Test the isolation of plugins' and previews' frames in Firefox (needs Node 20, and firefox-esr on PATH)
    deps: [setup:web]
    dir: gateway/web
    cmd: DEERFLOW_BROWSER=firefox npx playwright test isolation --workers 1 {{.CLI_ARGS}}

  generate:
    desc: Make every generated file that is committed
    cmds:
      - task: generate:abi
      - task: generate:tools
      - task: generate:web

  generate:abi:
    desc: Write the kits' stubs and the reference in docs/abi.md from the table of host functions
    cmd: go run ./hostfuncs/internal/generate

  generate:api:
    desc: Record new exported names, flags and routes in api/, which makes them a promise
    cmd: DEERFLOW_RECORD=1 go test -count=1 -run AsPromised ./internal/testing/surface ./internal/cli ./gateway

  generate:web:
    desc: Build the workspace into gateway/web/dist (needs Node 20)
    deps: [setup:web]
    dir: gateway/web
    cmds:
      - npm run build
      - go run ./internal/pack build

  generate:tools:
    desc: Build the built-in guests whose sources have changed, or those named after -- (those in Rust and C need what .ci/run installs)
    cmd: go run ./internal/cmd/buildguests {{.CLI_ARGS}}

  fuzz:
    desc: Run every fuzz target, for TIME each (default 10s)
    # Go 1.26 now and then reports its own deadline as a failure, with no input (go.dev/issue/75804).
    cmd: |
      git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=: read -r file target; do
        log=$(go test -C "$(dirname "$file")" . -run '^$' -fuzz "^${target#func }\$" -fuzzminimizetime 10x -fuzztime {{.TIME | default "10s"}} </dev/null 2>&1) ||
          echo "$log" | grep -qx '    context deadline exceeded' || { echo "$log"; exit 1; }
        echo "$file ${target#func }: $(echo "$log" | grep execs: | tail -1)"
      done

  bench:
    desc: Measure the sandbox, the shell and the agent's step against their baselines, and print each ratio (needs what .ci/run installs; about ten minutes)
    deps: [setup:python]
    env: {BARE_CACHE: "{{.ROOT_DIR}}/.cache/bare-wazero"}
    cmd: |
      go run ./internal/cmd/benchreport -ldflags "{{.AS_THE_BINARY}}" {{.CLI_ARGS}} || missed=1
      go run ./internal/cmd/agentbench -python .cache/python/bin/python cpu && [ -z "$missed" ]

  bench:agent:
    desc: Measure the agent against LangChain's create_agent (Linux; needs Python 3.11)
    deps: [setup:python]
    cmds:
      - go build -o .cache/agentbench/deerflow ./cmd/deerflow
      - .cache/agentbench/deerflow plugin build examples/bookmarks -o .cache/agentbench/bookmarks
      - .cache/agentbench/deerflow plugin build internal/cmd/agentbench/testdata/hooks -o .cache/agentbench/hooks
      - go run ./internal/cmd/agentbench -python .cache/python/bin/python

  lint:
    desc: Run every linter and type checker
    cmds:
      - task: lint:go
      - task: lint:python
      - task: lint:web
      - task: lint:rust
      - task: lint:typescript
      - task: lint:other

  lint:go:
    env:
      # Cached findings hold absolute paths. In a cache shared with another checkout, they would name
      # its files, and the exclusions and nolint comments of this one would not apply to them.
      GOLANGCI_LINT_CACHE: "{{.ROOT_DIR}}/.cache/golangci-lint"
    cmds:
      - go mod tidy -diff
      - golangci-lint run --build-tags {{.TAGS}} ./... ./testdata/guests/...
      # The unused linter does not see that go:wasmexport uses a function.
      - GOOS=wasip1 GOARCH=wasm golangci-lint run --tests=false --disable unused ./pdk ./pdk/internal/... ./testdata/guests/...
      - cd builtins && GOOS=wasip1 GOARCH=wasm golangci-lint run --tests=false --disable unused ./shell
      - for: {var: MODULES}
        cmd: cd {{.ITEM}} && go mod tidy -diff && golangci-lint run ./...

  lint:python:
    deps: [setup:python]
    cmds:
      - git ls-files '*.py' | xargs .cache/python/bin/ruff check --no-cache
      - git ls-files '*.py' ':!*/test_*.py' | xargs .cache/python/bin/mypy --strict --cache-dir .cache/mypy

  lint:web:
    deps: [setup:web]
    cmds:
      - npm --prefix gateway/web run lint
      - git ls-files '*.mjs' '*.js' '*.ts' '*.css' ':!gateway/web' | xargs gateway/web/node_modules/.bin/biome lint --error-on-warnings

  lint:other:
    cmds:
      - git ls-files '*.sh' | xargs shellcheck .ci/run
      - clang --target=wasm32 -msimd128 -fsyntax-only -Wall -Wextra -Werror testdata/guests/digest.c
      - rustfmt --check --edition 2021 testdata/guests/digest.rs
      - clippy-driver --target wasm32-unknown-unknown --edition 2021 --crate-type cdylib -D warnings --emit metadata -o .cache/digest.rmeta testdata/guests/digest.rs

  setup:clients:
    dir: testdata/clients
    cmds:
      - npm ci --ignore-scripts --no-audit --no-fund
      - python3 -m venv .venv
      - .venv/bin/pip install -q -r requirements.txt

  setup:web:
    dir: gateway/web
    status: [test node_modules/.package-lock.json -nt package-lock.json]
    cmd: npm ci --ignore-scripts --no-audit --no-fund

  setup:python:
    cmds:
      - python3 -m venv .cache/python
      - .cache/python/bin/pip install -q ruff==0.17.8 mypy==2.5.0 httpx -r internal/cmd/agentbench/requirements.txt -r agent/model/testdata/llm/requirements.txt -r agent/tools/internal/officetest/testdata/requirements.txt
