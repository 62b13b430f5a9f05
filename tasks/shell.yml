version: "3"

tasks:
  test:shell:
    desc: Compare the wasm shell with bash and GNU's tools, and test the other providers (Linux; needs bubblewrap, curl, gawk, jq, column, bc, file, patch, zip, unzip, xxd, tree, envsubst, strings and python3)
    cmd: go test -count=1 -tags bubblewrap -run '^Test(WasmAgreesWithGNU|Bubblewrap|NoProcess|Host)' ./agent/tools/internal/bash

  bench:shell:
    desc: Time the same command lines under wasm and under bubblewrap (Linux; needs bubblewrap)
    cmd: go test -tags bubblewrap -run '^$' -bench Providers -benchtime 3s ./agent/tools/internal/bash
