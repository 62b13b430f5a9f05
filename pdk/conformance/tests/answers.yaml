files:
  outputs/a.csv: "a,b\n"
  uploads/b.csv: "a,b\n"
cases:
  - name: a refusal is public, and keeps no write
    steps:
      - {action: refuse, input: {text: "Connect 100% of 茶."}, refusal: "Connect 100% of 茶."}
      - {tool: refuse, input: {text: No.}, refusal: No.}
      - {action: store, input: {ops: [{do: get, key: refused}]}, result: [null]}

  - name: any other error is private
    steps:
      - {action: store, input: {ops: [], then: refuse}, error: invalid, refusal: null}
      - {action: store, input: {ops: [], then: fail}, error: failed, refusal: null}

  - name: an action's payload that does not fit is refused by its field's name
    steps:
      - {action: order, input: {}, refusal: name}
      - {action: order, input: {name: 7}, refusal: name}
      - {action: order, input: {name: a, count: 10}, refusal: "count: must be at most 9"}
      - {action: order, input: {name: a, user_id: b}, refusal: user_id}

  - name: a tool presents an output, if it succeeds
    steps:
      - {tool: present, input: {path: outputs/a.csv}, result: null, presented: [outputs/a.csv]}
      - {tool: present, input: {path: /mnt/user-data/outputs/a.csv}, presented: [outputs/a.csv]}
      - {tool: present, input: {path: outputs/a.csv, fail: true}, error: failed, presented: []}
      - {tool: present, input: {path: outputs/none.csv}, result: {error: not found}, presented: []}
      - {tool: present, input: {path: uploads/b.csv}, result: {error: malformed}}

  - name: the model reads a refusal, and the user gets the file
    steps:
      - say: Export it.
        replies:
          - tool_calls: [{name: refuse, args: {text: Sign in first.}, error: Sign in first.}, {name: present, args: {path: outputs/a.csv}}]
          - text: Done.
        presented: [outputs/a.csv]

  - name: presenting needs the right to write
    grant: {files: read}
    steps:
      - {tool: present, input: {path: outputs/a.csv}, result: {error: denied}, presented: []}
