version: "3"

vars:
  NATIVE_VENV: "{{.ROOT_DIR}}/.cache/native-python"
  NATIVE_REQUIREMENTS: cmd/deerflow/testdata/python/requirements.txt

tasks:
  test:python:
    desc: Run Python in the shell and in plugins (needs Python 3.11 with pip, Debian's postgresql, and what test:web needs; fetches and compiles the pack once, into your cache folder)
    deps: [setup:native-python, setup:web]
    env: {NATIVE_PYTHON: "{{.NATIVE_VENV}}/bin/python"}
    cmds:
      - go test -count=1 -timeout 30m -tags python -run 'WithPython$' ./cmd/deerflow
      - go test -count=1 -timeout 30m -tags python -ldflags "{{.AS_THE_BINARY}}" -p 1 -run '^TestPython$|OurSkills|WaitForPython' ./agent/tools/internal/bash . ./pdk/conformance
      - go test -count=1 -tags python ./internal/files/pythonpack
      - >-
        "{{.NATIVE_VENV}}/bin/pytest" -q -p no:cacheprovider
        -o "pythonpath={{.ROOT_DIR}}/pdk/python {{.ROOT_DIR}}/cmd/deerflow/testdata/clippings"
        pdk/python examples/expenses examples/scheduled-prompts internal/author/scaffold/template/python
      - cd gateway/web && DEERFLOW_PYTHON=1 npx playwright test --grep @python

  bench:python:
    desc: Time Python in plugins, and in the shell beside native Python and bare wazero, and measure its memory (Linux; needs Python 3.11 with pip)
    deps: [setup:native-python]
    env: {NATIVE_PYTHON: "{{.NATIVE_VENV}}/bin/python", BARE_CACHE: "{{.ROOT_DIR}}/.cache/bare-wazero"}
    cmds:
      - go test -timeout 30m -tags python -ldflags "{{.AS_THE_BINARY}}" -run '^$' -bench '^BenchmarkPython$' -benchtime 11x ./agent/tools/internal/bash
      - go test -tags python -ldflags "{{.AS_THE_BINARY}}" -run '^$' -bench MemoryOfPython -benchtime 1x ./agent/tools/internal/bash
      - go test -tags python -ldflags "{{.AS_THE_BINARY}}" -run '^$' -bench 'PythonCall|PythonReload' -benchtime 5s ./runtime
      - go test -tags python -ldflags "{{.AS_THE_BINARY}}" -run '^$' -bench IdlePython -benchtime 1x ./runtime

  setup:native-python:
    run: once
    status: ['cmp -s {{.NATIVE_REQUIREMENTS}} "{{.NATIVE_VENV}}/requirements.txt"']
    cmds:
      - python3 -m venv "{{.NATIVE_VENV}}"
      - '"{{.NATIVE_VENV}}/bin/pip" install -q -r {{.NATIVE_REQUIREMENTS}}'
      - cp {{.NATIVE_REQUIREMENTS}} "{{.NATIVE_VENV}}"
