cases:
  - name: a note belongs to its writer
    steps:
      - {action: add, user: ann, input: {text: " Buy 茶 "}, result: {count: 1}}
      - {action: list, user: ann, result: {notes: [Buy 茶]}}
      - {action: list, user: bob, result: {notes: []}}
      - {action: delete, user: bob, input: {text: Buy 茶}, result: {count: 0}}
      - {tool: count_notes, user: ann, result: {count: 1}}

  - name: deleting a note makes room for another
    config: {max_notes: 2}
    steps:
      - {action: add, input: {text: tea}}
      - {action: add, input: {text: tea}}
      - {action: add, input: {text: milk}, error: invalid, message: may keep 2 notes}
      - {action: delete, input: {text: tea}, result: {count: 1}}
      - {action: add, input: {text: milk}}
      - {action: list, result: {notes: [tea, milk]}}

  - name: a blank note is refused
    steps:
      - {action: add, input: {text: " \n"}, error: invalid}

  - name: the model can count the notes
    steps:
      - {action: add, input: {text: tea}}
      - say: How many notes do I have?
        replies:
          - tool_calls: [{name: count_notes, result: {count: 1}}]
          - text: One.
