cases:
  - name: an answer is saved once, renamed and deleted
    steps:
      - {action: save, input: &tea {thread_id: t, message_id: "1", label: Tea, text: Brew it for three minutes.}, save: first}
      - {action: save, input: *tea, result: {id: "{{first.id}}"}}
      - {action: rename, input: {id: "{{first.id}}", label: 绿茶}}
      - {action: get, input: {id: "{{first.id}}"}, contains: {label: 绿茶, text: Brew it for three minutes.}}
      - {action: delete, input: {id: "{{first.id}}"}}
      - {action: search, input: {query: ""}, result: {items: [], total: 0}}

  - name: another user can neither find nor change it
    steps:
      - {action: save, user: ann, input: *tea, save: hers}
      - {tool: search_bookmarks, user: bob, input: {query: tea}, result: {items: [], total: 0}}
      - {action: delete, user: bob, input: {id: "{{hers.id}}"}, error: invalid}

  - name: the model finds a bookmark in any case
    steps:
      - {action: save, input: {thread_id: t, message_id: "2", label: Straße, text: Turn left.}}
      - say: Which way was it?
        replies:
          - tool_calls: [{name: search_bookmarks, args: {query: STRASSE}, contains: {total: 1, items: [{text: Turn left.}]}}]
          - text: Left.
