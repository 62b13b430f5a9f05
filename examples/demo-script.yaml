# What the demo's model says to any message. {{result}} is the tool's answer.
replies:
  - text: I am a scripted model, and will ask the notes plugin.
    tool_calls:
      - name: acme.notes/count_notes
        args: {}
  - text: "(scripted) The plugin ran in its sandbox and answered {{result}}"
