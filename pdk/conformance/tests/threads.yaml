now: 2027-01-15T08:00:00Z # 1800000000 in seconds
users:
  ann:
    threads:
      old: {title: Old, status: error, updated_at: "2027-01-15T07:00:00Z"}
      tea:
        title: 茶
        files: {outputs/report.md: "# 茶"}
        messages:
          - {type: human, content: List them.}
          - {type: ai, tool_calls: [{id: c, name: ls, args: {depth: 2}}]}
          - {type: tool, content: none, name: ls, tool_call_id: c, is_error: true}
cases:
  - name: a user's conversations are listed, newest first
    steps:
      - {action: threads, user: ann, input: {do: list}, result: [&tea [tea, 茶, idle, 1800000000, 1800000000], &old [old, Old, error, 1799996400, 1799996400]]}
      - {action: threads, user: ann, input: {do: list, limit: 1}, result: [*tea]}
      - {action: threads, user: ann, input: {do: list, offset: 1}, result: [*old]}
      - {action: threads, user: bob, input: {do: list}, result: []}

  - name: one is read a page at a time, with its outputs
    steps:
      - action: threads
        user: ann
        input: {do: get, thread: tea, limit: 2}
        result:
          messages: [["2", ai, "", [[c, ls, {depth: 2}]], "", "", false], ["3", tool, none, [], ls, c, true]]
          more: true
          outputs: [/mnt/user-data/outputs/report.md]
      - {action: threads, user: ann, input: {do: get, thread: tea, before: "2"}, contains: {messages: [["1", human, List them., [], "", "", false]], more: false}}
      - {action: threads, user: ann, input: {do: get, thread: old}, result: {messages: [], more: false, outputs: []}}
      - {action: threads, user: ann, input: {do: file, thread: tea, path: /mnt/user-data/outputs/report.md}, result: "# 茶"}

  - name: another user's is not found
    steps:
      - {action: threads, user: bob, input: {do: get, thread: tea}, result: {error: not found}}
      - {action: threads, user: bob, input: {do: file, thread: tea, path: /mnt/user-data/outputs/report.md}, result: {error: not found}}
      - {action: threads, user: bob, input: {do: start, thread: tea, prompt: Go on.}, result: {error: not found}, runs: []}

  - name: a run starts after the call, unless that fails
    steps:
      - action: threads
        user: ann
        input: {do: start, prompt: Brew 茶., title: Daily, agent: barista}
        save: started
        contains: {status: pending}
        runs: [{user: ann, thread_id: "{{started.thread}}", run_id: "{{started.run}}", new_thread: true, prompt: Brew 茶., title: Daily, agent: barista}]
      - {action: threads, user: ann, input: {do: status, thread: "{{started.thread}}", run: "{{started.run}}"}, result: success}
      - {action: threads, user: ann, input: {do: status, thread: tea, run: none}, result: {error: not found}}
      - {action: threads, user: ann, input: {do: start, thread: tea, prompt: Go on.}, runs: [{thread_id: tea, new_thread: false}]}
      - {action: threads, user: ann, input: {do: abandon, prompt: Never.}, error: failed, runs: []}

  - name: the right to read starts no run
    grant: {threads: read}
    steps:
      - {action: threads, input: {do: list}, result: []}
      - {action: threads, input: {do: start, prompt: Go.}, result: {error: denied}, runs: []}

  - name: conversations need the grant
    grant: {}
    steps:
      - {action: threads, user: ann, input: {do: list}, result: {error: denied}}
