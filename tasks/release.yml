version: "3"

tasks:
  release:
    desc: Build the static archives, the full ones with Python (needs pip), and SHA256SUMS into dist, for all six targets or those named after --
    cmds:
      - go test -run AsNewAs ./internal/cmd/buildguests ./gateway/web
      - go run ./internal/cmd/release -python-pack .cache/python-pack.zip {{.CLI_ARGS}}

  release:check:
    desc: Compile, link and pack all six targets, or those named after --, without optimisation
    cmd: go run ./internal/cmd/release -quick -version check -o .cache/release {{.CLI_ARGS}}

  test:release:
    desc: Type-check all six targets, use this machine's archive as a new user would, and check the systemd unit (Linux; needs pip, systemd, unzip and what test:web needs)
    deps: [setup:web]
    cmd: go test -count=1 -tags release -run 'Archive|Zip|TypeChecks' ./internal/cmd/release
