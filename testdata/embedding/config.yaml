models:
  - {name: demo, use: scripted, script: script.yaml}
