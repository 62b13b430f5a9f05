version: "3"

tasks:
  test:mcp:
    desc: Run the MCP client against the protocol's reference server, on each transport (needs Node 20)
    cmds:
      - npm --prefix internal/lead/mcpclient/testdata/everything ci --ignore-scripts --no-audit --no-fund
      - go test -count=1 -tags everything -run TheReferenceServer ./internal/lead/mcpclient
