version: "3"

tasks:
  test:ship:
    desc: Push and pull with a real registry, reload two gateways, and reload 200 times under load (needs docker-registry and postgresql)
    cmds:
      - go test -count=1 -tags ship -v -run '^TestShip' ./internal/author/distribution ./cmd/deerflow
