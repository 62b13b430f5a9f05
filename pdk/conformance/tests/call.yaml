users:
  boss: {is_admin: true, is_internal: true, roles: [audit]}
cases:
  - name: JSON crosses unchanged
    steps:
      - action: echo
        input: &all {text: "<茶>\u2028\"\\ $5", big: 9007199254740993, half: -0.5, list: [null, true, {}]}
        result: *all

  - name: an action sees the whole caller, and a tool the user and the thread
    steps:
      - action: about
        user: boss
        contains: {principal: {user_id: boss, is_admin: true, is_internal: true, roles: [audit]}, thread: ""}
      - tool: about
        user: boss
        thread: tea
        contains: {principal: {user_id: boss, is_admin: false, is_internal: false, roles: []}, thread: tea}

  - name: variables don't outlast a call
    steps:
      - {action: about, contains: {calls: 1}}
      - {action: about, contains: {calls: 1}}

  - name: settings have their defaults, and all that is asked is granted but secrets
    steps:
      - action: about
        contains: {settings: [false, 3, 茶], motto: "", grants: ["*.example.com", "", write, true], minutes_left: 0}

  - name: each call has the time, the log and new random bytes
    steps:
      - {action: system, input: {sleep_ms: 5}, result: {clock: true, repeated: false}, log: "WARN slept 5 ms"}
      - {action: system, input: {sleep_ms: 0}, result: {clock: true, repeated: false}}

  - name: a tool may have its own schema, and its result has a limit
    steps:
      - {tool: repeat, input: {times: 2}, result: xx}
      - {tool: repeat, input: {times: 3}, error: invalid}
      - {tool: repeat, input: {times: 65536}, error: too_large}

  - name: the model gets results, and no error's text
    steps:
      - say: Order tea.
        replies:
          - tool_calls:
              - {name: order, args: {name: 茶}, result: 茶}
              - {name: order, args: {name: ""}, error: Invalid plugin tool input.}
          - tool_calls: [{name: repeat, args: {times: 4}}]
          - text: "It said {{result}}"
        answer: It said "xxxx"
