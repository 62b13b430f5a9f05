cases:
  - name: old data is migrated once, from its own version
    steps:
      - {migrate: 1, user: ann, stored: {old: {cups: 2}, /data/notes/a.txt: 茶}}
      - {migrate: 2, user: bob, stored: {old: tea}}
      - {action: store, user: ann, input: {ops: [{do: scan}]}, result: [[[new, [{cups: 2}, 1, 3]]]]}
      - {action: store, user: bob, input: {ops: [{do: scan}]}, result: [[[new, [tea, 2, 3]]]]}
      - {tool: file, user: ann, input: {do: read, path: /data/notes/a.txt}, result: 茶}

  - name: a user with no data is not migrated
    steps:
      - {action: store, input: {ops: [{do: scan}]}, result: [[]]}

  - name: while a migration fails, so do the user's calls
    steps:
      - {migrate: 1, stored: {old: damaged}, error: failed, message: failed on purpose}
      - {action: echo, error: failed, message: migrating}
      - {action: echo, user: other}
