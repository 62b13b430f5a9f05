turns:
  - when: weather
    replies:
      - tool_calls: [{name: weather, args: {city: Oslo}}]
      - text: "In Oslo: {{result}}"
replies:
  - text: "You said: {{input}}"
