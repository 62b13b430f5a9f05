# The agent loop and a sandboxed plugin, with no API key. From the top folder:
#
#   go run ./cmd/deerflow chat --config examples/demo.yaml --plugin examples/notes "How many notes do I have?"
#
# The model only plays demo-script.yaml. The tool call that it makes is real.
models:
  - name: demo
    display_name: Demo
    use: scripted
    script: demo-script.yaml
