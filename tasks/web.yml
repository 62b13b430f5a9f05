version: "3"

tasks:
  screenshots:
    desc: Save a picture of every page of the workspace under .cache/screenshots (needs what test:web does)
    deps: [setup:web]
    dir: gateway/web
    env:
      SCREENSHOTS: "{{.ROOT_DIR}}/.cache/screenshots"
    cmd: npx playwright test $(grep -l harness/screens tests/*.spec.ts)
