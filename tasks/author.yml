version: "3"

vars:
  # One folder for every crate, those that tests make too, so that dependencies are compiled once.
  CARGO_TARGET: '{{.CARGO_TARGET_DIR | default (joinPath .ROOT_DIR ".cache" "cargo")}}'

tasks:
  test:rust:
    desc: Hold the Rust PDK to the conformance suite, and run its example's cases (needs Rust for wasm32-unknown-unknown)
    deps: [setup:rust]
    env: {CARGO_TARGET_DIR: "{{.CARGO_TARGET}}"}
    cmds:
      - go test -count=1 -tags author -run Rust ./pdk/conformance
      - rustc --edition 2024 --test --cfg alone -o "$CARGO_TARGET_DIR/timestamp" pdk/rust/src/timestamp.rs && "$CARGO_TARGET_DIR/timestamp"

  test:author:
    desc: Take a Go and a Rust plugin from an empty folder through a registry to the agent (needs Rust, and docker-registry)
    deps: [setup:rust]
    env: {CARGO_TARGET_DIR: "{{.CARGO_TARGET}}"}
    cmd: go test -count=1 -tags author -run Author ./cmd/deerflow

  test:typescript:
    desc: Run the TypeScript example with its npm packages, and compare the kit's web APIs with Node's (needs Node 20)
    deps: [setup:typescript]
    cmd: go test -count=1 -tags npm -run 'TypeScript(Example|HasTheWeb)' ./pdk/conformance ./runtime

  lint:typescript:
    deps: [setup:web, setup:typescript]
    cmd: gateway/web/node_modules/.bin/tsc -p pdk/typescript

  setup:typescript:
    dir: examples/reading-list
    status: [test node_modules/.package-lock.json -nt package-lock.json]
    cmd: npm ci --ignore-scripts --no-audit --no-fund

  lint:rust:
    deps: [setup:rust]
    env: {CARGO_TARGET_DIR: "{{.CARGO_TARGET}}"}
    cmds:
      - git ls-files 'pdk/*.rs' 'examples/*.rs' 'internal/author/scaffold/*.rs' 'builtins/*.rs' | xargs rustfmt --check --edition 2024
      # With the profile and target of `plugin build`, whose compiled macros it then reuses.
      - cargo clippy --locked --release --manifest-path pdk/Cargo.toml --workspace --lib --examples --target wasm32-unknown-unknown -- -D warnings
      - git ls-files 'builtins/*/Cargo.toml' | xargs -I{} cargo clippy --locked --release --manifest-path {} --target wasm32-unknown-unknown -- -D warnings

  setup:rust:
    run: once
    cmd: cargo fetch --locked --manifest-path pdk/Cargo.toml
