name: plugin

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Installs the packages that the plugin imports, if it has any.
      - if: hashFiles('package-lock.json') != ''
        run: npm ci --ignore-scripts
      # Builds the plugin, marks each problem on its line, and leaves deerflow on the PATH.
      - uses: deerflow-wasm/deerflow@main
        with:
          build: true
          strict: true
      - run: deerflow plugin test --junit report.xml
      - run: deerflow plugin pack . -o my-plugin.zip
      - uses: actions/upload-artifact@v4
        with:
          name: my-plugin
          path: my-plugin.zip
