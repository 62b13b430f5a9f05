# yaml-language-server: $schema=https://raw.githubusercontent.com/deerflow-wasm/deerflow/main/schemas/plugin_test.schema.json
# Run these with `deerflow plugin test`. Each case starts with empty storage.
cases:
  - name: an item is added, ticked and removed
    steps:
      - action: add
        input: {text: " Buy tea "}
        result: {items: [{id: 1, text: Buy tea, done: false}]}
        save: added
      - action: mark
        input: {id: "{{added.items.0.id}}", done: true}
        contains: {items: [{done: true}]}
      - action: remove
        input: {id: "{{added.items.0.id}}"}
        result: {items: []}

  - name: each user has a list of their own
    steps:
      - {action: add, user: owner, input: {text: Buy tea}}
      - {action: list, user: other, result: {items: []}}
      - {action: mark, user: other, input: {id: 1, done: true}, error: invalid}

  - name: a blank item and one too many are refused
    config: {max_items: 1}
    steps:
      - {action: add, input: {text: " "}, error: invalid, message: blank}
      - {action: add, input: {text: One}}
      - {action: add, input: {text: Two}, error: invalid, message: full}

  - name: what the agent adds is on the page
    steps:
      - say: Remind me to buy tea.
        replies: # what a scripted model does
          - tool_calls: [{name: add_item, args: {text: Buy tea}}]
          - tool_calls: [{name: list_items, contains: {items: [{text: Buy tea}]}}]
          - text: It is on your list.
      - action: list
        contains: {items: [{text: Buy tea}]}
