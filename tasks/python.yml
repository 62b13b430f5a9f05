version: "3"

vars:
  NATIVE_VENV: "{{.ROOT_DIR}}/.cache/native-python"
  NATIVE_REQUIREMENTS: cmd/deerflow/testdata/python/requirements.txt
  # A test binary does not know wazero's version. Told it, it shares compiled Python with the real binary.
  AS_THE_BINARY: -ldflags "-X github.com/tetratelabs/wazero/internal/version.version=$(go list -m -f '{{`{{.Version}}`}}' github.com/tetratelabs/wazero)"

tasks:
  test:python:
    desc: Run Python in the shell and in plugins (needs Python 3.11 with pip, Debian's postgresql, and what test:web needs; fetches and compiles the pack once, into your cache folder)
    deps: [setup:native-python, setup:web]
    env: {NATIVE_PYTHON: "{{.NATIVE_VENV}}/bin/python"}
    cmds:
      - go test -count=1 -timeout 30m -tags python -run 'WithPython$' ./cmd/deerflow
      - go test -count=1 -timeout 30m -tags python {{.AS_THE_BINARY}} -p 1 -run '^TestPython$|OurSkills|WaitForPython' ./agent/tools/internal/bash . ./pdk/conformance
      - go test -count=1 -tags python ./internal/files/pythonpack
      - >-
        "{{.NATIVE_VENV}}/bin/pytest" -q -p no:cacheprovider
        -o "pythonpath={{.ROOT_DIR}}/pdk/python {{.ROOT_DIR}}/cmd/deerflow/testdata/clippings"
        pdk/python examples/expenses internal/author/scaffold/template/python
      - cd gateway/web && DEERFLOW_PYTHON=1 npx playwright test python.spec.ts

  bench:python:
    desc: Time Python in plugins, and in the shell beside native Python and bare wazero, and measure its memory (Linux; needs Python 3.11 with pip)
    deps: [setup:native-python]
    env: {NATIVE_PYTHON: "{{.NATIVE_VENV}}/bin/python", BARE_CACHE: "{{.ROOT_DIR}}/.cache/bare-wazero"}
    cmds:
      - go test -timeout 30m -tags python {{.AS_THE_BINARY}} -run '^$' -bench '^BenchmarkPython$' -benchtime 11x ./agent/tools/internal/bash
      - go test -tags python {{.AS_THE_BINARY}} -run '^$' -bench MemoryOfPython -benchtime 1x ./agent/tools/internal/bash
      - go test -tags python {{.AS_THE_BINARY}} -run '^$' -bench 'PythonCall|PythonReload' -benchtime 5s ./runtime
      - go test -tags python {{.AS_THE_BINARY}} -run '^$' -bench IdlePython -benchtime 1x ./runtime

  setup:native-python:
    run: once
    status: ['cmp -s {{.NATIVE_REQUIREMENTS}} "{{.NATIVE_VENV}}/requirements.txt"']
    cmds:
      - python3 -m venv "{{.NATIVE_VENV}}"
      - '"{{.NATIVE_VENV}}/bin/pip" install -q -r {{.NATIVE_REQUIREMENTS}}'
      - cp {{.NATIVE_REQUIREMENTS}} "{{.NATIVE_VENV}}"
