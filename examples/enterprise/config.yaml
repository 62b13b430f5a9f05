# A scripted model, so that the example runs with no key. Any other model works too.
models:
  - {name: demo, use: scripted, script: script.yaml}
