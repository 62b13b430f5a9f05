cases:
  - name: before_model adds context, replaces the messages, or changes nothing
    steps:
      - {hook: prompt, result: null}
      - {hook: prompt, input: {messages: [{type: human, content: hello}]}, result: null}
      - {hook: prompt, thread: tea, input: {messages: [{type: system, content: a}, {type: human, content: context}]}, result: {context: 2 in tea}}
      - hook: prompt
        input:
          messages:
            - &ai {id: a, type: ai, content: "<茶>\n", tool_calls: [{id: c, name: ls, args: {depth: 2}}]}
            - &tool {id: b, type: tool, content: none, name: ls, tool_call_id: c, is_error: true}
            - {id: d, type: human, content: shout}
        contains: {messages: [*ai, *tool, {id: d, type: human, content: SHOUT}]}
      - {hook: prompt, input: {messages: [{type: human, content: fail}]}, error: failed, message: failed on purpose}

  - name: before_tool denies, asks, replaces the arguments, or changes nothing
    steps:
      - {hook: guard, input: {tool: bash}, result: null}
      - {hook: guard, input: {tool: bash, args: {name: deny}}, result: {deny: no bash}}
      - {hook: guard, input: {tool: bash, args: {name: mute}}, result: {deny: ""}}
      - {hook: guard, input: {tool: bash, args: {name: ask}}, result: {ask: Sure?}}
      - {hook: guard, input: {tool: bash, args: {name: swap, count: 2}}, result: {args: {name: 茶, count: 2}}}

  - name: after_tool replaces the text, even with none, or changes nothing
    steps:
      - {hook: redact, input: {text: plain}, result: null}
      - {hook: redact, input: {text: "\"茶\"\n1234"}, result: {text: "\"茶\"\n****"}}
      - {hook: redact, input: {text: erase}, result: {text: ""}}
      - {hook: redact, input: {tool: ls, args: {depth: 2}, text: describe, is_error: true}, result: {text: 'ls {"depth":2} true'}}

  - name: after_run is told of the run
    steps:
      - hook: tally
        input:
          status: timeout
          run_id: r1
          usage: {input_tokens: 5, output_tokens: 2, total_tokens: 7}
          messages: [{type: human, content: Hi}, {type: ai, content: 茶}]
        result: null
      - {action: store, input: {ops: [{do: get, key: run}]}, result: [[timeout, r1, 5, 2, 7, [Hi, 茶]]]}

  - name: the hooks run in a conversation
    steps:
      - say: context
        replies:
          - tool_calls:
              - {name: order, args: {name: swap}, result: 茶}
              - {name: order, args: {name: "1234"}, result: "****"}
              - {name: order, args: {name: deny}, error: no ext_test_conformance_order}
              - {name: order, args: {name: ask}, error: Sure?}
          - text: Done.
        answer: Done.
      - {action: store, input: {ops: [{do: keys, key: run}]}, result: [[1, run]]}

  - name: a hook runs only at a point that is granted
    grant: {hooks: [after_tool]}
    steps:
      - {hook: redact, result: null}
      - {hook: guard, error: not_granted}
