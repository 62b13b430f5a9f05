version: "3"

tasks:
  test:mcpserver:
    desc: List and call tools with the official TypeScript MCP clients, on both transports (needs Node 20)
    cmds:
      - npm --prefix testdata/mcpclient ci --ignore-scripts --no-audit --no-fund
      - go test -count=1 -tags npm -run TypeScriptMCP ./cmd/deerflow

  test:sarif:
    desc: Check the SARIF of every rule against the SARIF 2.1.0 schema (needs npm)
    vars:
      DIR: "{{.ROOT_DIR}}/.cache/sarif"
    env:
      SARIF_SCHEMA: "{{.DIR}}/package/lib/schemas/sarif-2.1.0-rtm.5.json"
    cmds:
      - mkdir -p "{{.DIR}}"
      - cd "{{.DIR}}" && tar xzf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)"
      - go test -count=1 -tags npm -run SARIF ./runtime/bundle
