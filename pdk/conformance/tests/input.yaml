cases:
  - name: input within the rules is taken
    steps:
      - {action: order, input: &most {name: 一二三四, count: 9, state: open, tags: [a, b], cups: [{size: 0}, {size: 3}]}, result: 一二三四}
      - {tool: order, input: *most, result: 一二三四}
      - {action: order, input: {name: a, count: null}, result: a}

  - name: an action's payload is held to its type
    steps:
      - {action: order, input: {}, error: invalid, message: name}
      - {action: order, input: {name: null}, error: invalid}
      - {action: order, input: {name: 7}, error: invalid}
      - {action: order, input: {Name: a}, error: invalid, message: Name}
      - {action: order, input: {name: a, user_id: b}, error: invalid, message: user_id}
      - {action: order, input: {name: a, count: 1.5}, error: invalid}
      - {action: order, input: {name: a, state: ajar}, error: invalid, message: closed}
      - {action: order, input: {name: a, cups: [{size: -1}]}, error: invalid}
      - {action: order, input: {name: a, cups: [[9]]}, error: invalid}
      - {action: about, input: {more: 1}, error: invalid, message: more}

  - name: and to its bounds
    steps:
      - {action: order, input: {name: ""}, error: invalid, message: "name: must be at least 1 characters"}
      - {action: order, input: {name: 一二三四五}, error: invalid, message: "name: must be at most 4 characters"}
      - {action: order, input: {name: a, count: 0}, error: invalid, message: "count: must be at least 1"}
      - {action: order, input: {name: a, count: 10}, error: invalid, message: "count: must be at most 9"}
      - {action: order, input: {name: a, tags: [a, b, c]}, error: invalid, message: "tags: must be at most 2 items"}
      - {action: order, input: {name: a, cups: [{size: 1}, {size: 4}]}, error: invalid, message: "cups: item 1: size: must be at most 3"}

  - name: a tool's schema has the same rules
    steps:
      - {tool: order, input: {}, error: invalid, message: schema}
      - {tool: order, input: {name: a, user_id: b}, error: invalid, message: schema}
      - {tool: order, input: {name: a, state: ajar}, error: invalid, message: schema}
      - {tool: order, input: {name: a, cups: [{size: 4}]}, error: invalid, message: schema}
