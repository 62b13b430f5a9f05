cases:
  - name: httpx sends a secret that the plugin never sees
    grant: {http: [api.example.com], secrets: {api_token: {value: s3cret-value, hosts: [api.example.com]}}}
    http:
      - url: https://api.example.com/me
        headers: {Authorization: Bearer s3cret-value}
        response: {body: you sent s3cret-value}
    steps: [{action: me, result: ["{{secret:api_token}}", "you sent [redacted]"]}]

  - name: a connection that install leaves open is to the caller's own file
    config: {keep_open: true}
    steps:
      - {action: insert, input: &open {keep_open: true}, user: ann, result: 1}
      - {action: insert, input: *open, user: bob, result: 1}
      - {action: insert, input: *open, user: ann, result: 2}

  - name: with no table and no grant it reaches nothing, and the log has the grant to add
    limits: &limits {timeout: 20s}
    steps: [{action: me, error: failed, message: "calls.py:35: ConnectError", log: "grant: {http: ['api.example.com']}"}]

  - name: each call draws new numbers, in SQLite too
    limits: *limits
    steps: [{action: insert, result: 1}, {action: insert, result: 2}, {action: insert, result: 3}]

  - name: what is written to a file that is left open is kept
    limits: *limits
    steps: [{action: leave_open, result: null}, {action: read_back, result: "3210"}]

  - name: tasks run, and one that is still waiting is named
    limits: *limits
    steps:
      - {action: tasks, result: [a, "7"], log: still waiting}
      - {action: keys, result: [a, ready]}

  - name: one user's words are not in memory for the next
    limits: *limits
    steps:
      - {action: remember, user: ann, input: {word: private}, result: [private]}
      - {action: remember, user: bob, input: {word: mine}, result: [mine]}

  - name: a handler that misbehaves fails alone, and keeps nothing
    limits: *limits
    steps:
      - {action: misbehave, input: {how: hoard}, error: failed, message: memory limit}
      - {action: misbehave, input: {how: recurse}, error: failed}
      - {action: misbehave, input: {how: print}, error: failed, message: print}
      - {action: misbehave, input: {how: exit}, error: failed}
      - {action: misbehave, input: {how: read}, error: failed, message: "The server's own files can't be reached"}
      - {action: misbehave, input: {how: write}, error: failed, message: Read-only}
      - {action: misbehave, input: {how: program}, error: failed, message: "can't start programs"}
      - {action: misbehave, input: {how: nan}, error: failed, message: JSON}
      - {action: misbehave, input: {how: object}, error: failed, message: "calls.py:75: TypeError: in the handler's result"}
      - {action: misbehave, input: {how: large}, error: too_large}
      - {action: keys, result: []}
