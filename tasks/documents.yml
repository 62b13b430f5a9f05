version: "3"

vars:
  OFFICE: agent/tools/internal/officetest
  DOCUMENTS_VENV: "{{.ROOT_DIR}}/.cache/documents"

tasks:
  test:documents:
    desc: Find every value and word of random openpyxl, python-docx and python-pptx files in our text, for SEED (needs Python 3.11)
    deps: [setup:documents]
    env: {DOCUMENTS_PYTHON: "{{.DOCUMENTS_VENV}}/bin/python", DOCUMENTS_SEED: '{{.SEED | default "1"}}'}
    cmd: go test -count=1 -tags documents -run Python ./{{.OFFICE}}

  bench:documents:
    desc: Time a sheet of 250,000 cells beside openpyxl (Linux or macOS; needs Python 3.11)
    deps: [setup:documents]
    env: {DOCUMENTS_PYTHON: "{{.DOCUMENTS_VENV}}/bin/python"}
    cmd: go test -tags documents -run '^$' -bench Sheet -benchtime 5x ./{{.OFFICE}}

  setup:documents:
    run: once
    status: ['cmp -s {{.OFFICE}}/testdata/requirements.txt "{{.DOCUMENTS_VENV}}/requirements.txt"']
    cmds:
      - python3 -m venv "{{.DOCUMENTS_VENV}}"
      - '"{{.DOCUMENTS_VENV}}/bin/pip" install -q -r {{.OFFICE}}/testdata/requirements.txt'
      - cp {{.OFFICE}}/testdata/requirements.txt "{{.DOCUMENTS_VENV}}"
