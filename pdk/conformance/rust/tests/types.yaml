config: {rust_types: true}
cases:
  - name: each variant has its own bounds
    steps:
      - {action: edit, input: &body {kind: Body, text: four}, result: *body}
      - {action: edit, input: {kind: Title, text: four}, error: invalid, message: "text: must be at most 2 characters"}
      - {action: edit, input: {kind: Body, text: seven}, error: invalid, message: "text: must be at most 4 characters"}

  - name: bounds reach into maps and tuples
    steps:
      - {action: edit, input: &marks {kind: Marks, by_name: {a: 5}, pair: [true, 5]}, result: *marks}
      - {action: edit, input: {kind: Marks, by_name: {a: 6}}, error: invalid, message: "by_name: a: must be at most 5"}
      - {action: edit, input: {kind: Marks, by_name: {}, pair: [true, 6]}, error: invalid, message: "pair: item 1: must be at most 5"}

  - name: a type may hold itself
    steps:
      - {tool: count, input: {id: root, children: [{id: 2, children: [{children: []}]}]}, result: 3}
      - {tool: count, input: {children: [7]}, error: invalid}

  - name: a rule that an action would not check stops the load
    config: {rust_pattern: true}
    load_error: the input of the action tag has the rule `pattern`
