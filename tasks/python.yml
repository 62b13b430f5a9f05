version: "3"

vars:
  NATIVE_VENV: "{{.ROOT_DIR}}/.cache/native-python"
  NATIVE_REQUIREMENTS: cmd/deerflow/testdata/python/requirements.txt
  # A test binary does not know wazero's version. Told it, it shares compiled Python with the real binary.
  AS_THE_BINARY: -ldflags "-X github.com/tetratelabs/wazero/internal/version.version=$(go list -m -f '{{`{{.Version}}`}}' github.com/tetratelabs/wazero)"

tasks:
  test:python:
    desc: Run Python in the shell, and through the real server (needs Python 3.11 with pip; fetches and compiles the pack once, into your cache folder)
    deps: [setup:native-python]
    env: {NATIVE_PYTHON: "{{.NATIVE_VENV}}/bin/python"}
    cmds:
      - go test -count=1 -timeout 30m -tags python -run 'WithPython$' ./cmd/deerflow
      - go test -count=1 -timeout 30m -tags python {{.AS_THE_BINARY}} -p 1 -run '^TestPython$|OurSkills|WaitForPython' ./agent/tools/internal/bash .
      - go test -count=1 -tags python ./internal/files/pythonpack

  bench:python:
    desc: Time Python in the shell beside native Python and bare wazero, and measure its memory (Linux; needs Python 3.11 with pip)
    deps: [setup:native-python]
    env: {NATIVE_PYTHON: "{{.NATIVE_VENV}}/bin/python", BARE_CACHE: "{{.ROOT_DIR}}/.cache/bare-wazero"}
    cmds:
      - go test -timeout 30m -tags python {{.AS_THE_BINARY}} -run '^$' -bench '^BenchmarkPython$' -benchtime 11x ./agent/tools/internal/bash
      - go test -tags python {{.AS_THE_BINARY}} -run '^$' -bench MemoryOfPython -benchtime 1x ./agent/tools/internal/bash

  setup:native-python:
    run: once
    status: ['cmp -s {{.NATIVE_REQUIREMENTS}} "{{.NATIVE_VENV}}/requirements.txt"']
    cmds:
      - python3 -m venv "{{.NATIVE_VENV}}"
      - '"{{.NATIVE_VENV}}/bin/pip" install -q -r {{.NATIVE_REQUIREMENTS}}'
      - cp {{.NATIVE_REQUIREMENTS}} "{{.NATIVE_VENV}}"
