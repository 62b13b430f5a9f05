version: "3"

tasks:
  test:cluster:
    desc: Test the store on PostgreSQL, and three gateways behind nginx (Linux; needs Debian's postgresql, pgbouncer and nginx)
    cmd: go test -count=1 -tags cluster -skip 'OnThreeGateways|TestKillsLose|EveryHeavyThing' ./internal/store ./internal/auth ./internal/auth/vault ./gateway ./internal/testing/clustertest

  test:cluster:web:
    desc: Run the main browser tests, or those that GREP matches, on three gateways behind nginx (needs what test:cluster and test:web need)
    deps: [setup:web]
    cmd: go test -count=1 -v -timeout 1h -tags cluster -run OnThreeGateways ./internal/testing/clustertest -browser {{.GREP | default "@main" | shellQuote}}

  test:cluster:clients:
    desc: Drive three gateways behind nginx with the official LangGraph SDKs (needs what test:cluster and test:clients need)
    deps: [setup:clients]
    cmd: go test -count=1 -tags clients,cluster -run OfficialClients ./gateway

  test:faults:
    desc: Kill the server under load KILLS times (default 100) on each store, and two gateways as often under 1,000 jobs (Linux; needs Debian's postgresql)
    cmd: go test -count=1 -v -timeout 1h -tags cluster -run TestKillsLose ./internal/testing/clustertest -kills {{.KILLS | default 100}}

  test:heavy:
    desc: Have one user do every heavy thing at once, while another works on (Linux; needs 4 GiB of memory)
    cmd: go test -count=1 -v -tags cluster -run EveryHeavyThing ./internal/testing/clustertest

  bench:jobs:
    desc: Measure a gateway's CPU with 100,000 jobs waiting, and how late one starts, on each store (Linux; needs Debian's postgresql)
    cmd: go test -timeout 1h -tags cluster -run '^$' -bench WaitingJobs -benchtime 1x ./internal/testing/clustertest

  bench:scale:
    desc: Compare 10,000 users with 100,000 threads, and a thread of 3,000 turns, with a tenth of each, on each store (Linux; needs Debian's postgresql)
    cmd: go test -timeout 1h -tags cluster -run '^$' -bench Scale -benchtime 1x ./internal/testing/clustertest -users {{.USERS | default 10000}}
