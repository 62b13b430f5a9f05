users:
  local:
    threads:
      tea:
        title: Tea
        status: interrupted
        messages: [{type: human, content: List them.}, {type: ai, tool_calls: [{id: c, name: ls}]}]
cases:
  - name: a service's invoker asks the model as the caller
    grant: {model: {name: fast}}
    steps:
      - {action: ask, input: {model_role: default, purpose: rating}, model: [{prompt: Rate it., text: Good.}], result: [Good., null, fast]}
      - action: ask
        input: &typed {response_schema: {type: object, properties: {stars: {type: integer}}}}
        model: [{json: {stars: 5}}]
        result: ['{"stars":5}', {stars: 5}, fast]
      - {action: ask, input: *typed, model: [{json: {stars: many}}], result: ModelOutputValidationError}
      - {action: ask, model: [{error: limit}], result: ModelInvocationFailed}
      - {action: ask, input: {model_name: other}, result: ModelInvocationUnauthorized}

  - name: the end of a run reaches on_task_stop, whose hook the plugin asks for with no table
    steps:
      - {hook: task_lifecycle, thread: tea, input: {status: success, run_id: r1}}
      - {action: facts, result: {last: [from start-up, r1, tea, completed], token: null}}
      - {hook: task_lifecycle, thread: tea, input: {status: timeout, run_id: r2}}
      - {action: facts, contains: {last: [from start-up, r2, tea, failed]}}
      - {action: ask, result: ModelInvocationUnauthorized}
      - {action: runs, input: {calls: [[get_state, {thread_id: tea}]]}, result: [403, true]}

  - name: a user secret is a placeholder in the environment
    grant: {user_secrets: {token: {hosts: [api.example.com]}}}
    steps:
      - {action: facts, result: {last: null, token: "\x7b{secret:token}}"}}

  - name: a conversation has the id that the plugin chose, and a key starts one run
    grant: &run {threads: run}
    steps:
      - action: runs
        input: &once
          calls:
            - [create_thread, {thread_id: mine, assistant_id: barista, metadata: {title: Brew}}]
            - &start [start, {thread_id: mine, idempotency_key: k, input: &go {messages: [{role: user, content: Go.}]}}]
            - *start
        save: first
        runs: [{thread_id: mine, title: Brew, agent: barista, prompt: Go.}]
      - {action: runs, input: *once, contains: {run_id: "{{first.run_id}}", status: success}, runs: []}
      - {action: runs, user: other, input: *once, runs: [{user: other}]}
      - {action: runs, input: {calls: [[wait, {thread_id: mine, run_id: "{{first.run_id}}"}]]}, contains: {status: success}}
      - {action: runs, input: {calls: [[create_thread, {thread_id: ../x}], [start, {thread_id: ../x, input: *go}]]}, result: [422, true]}

  - name: a conversation's state has DeerFlow's keys
    grant: *run
    steps:
      - action: runs
        input: {calls: [[get_state, {thread_id: tea}]]}
        contains: {next: [agent], values: {title: Tea, messages: [{type: human, content: List them.}, {type: ai, tool_calls: [{name: ls}]}]}}

  - name: what can't work says what to use
    grant: *run
    steps:
      - action: runs
        input: {says: in a later call, calls: [&begin [start, {thread_id: tea, input: *go}], [wait, {thread_id: tea, run_id: $run}]]}
        result: [409, true]
      - {action: runs, input: {says: openConversation, calls: [*begin, [cancel, {thread_id: tea, run_id: $run}]]}, result: [403, true]}
      - {action: runs, input: {says: openConversation, calls: [[resume, {thread_id: tea, resume: true}]]}, result: [403, true]}
      - {action: runs, input: {says: in the same handler, calls: [[start, {thread_id: none, input: *go}]]}, result: [404, true]}
      - {action: runs, input: {says: remove model_name, calls: [[start, {thread_id: tea, input: *go, context: {model_name: x}}]]}, result: [422, true]}
      - {action: runs, input: {says: one message, calls: [[start, {thread_id: tea, input: {messages: []}}]]}, result: [422, true]}
