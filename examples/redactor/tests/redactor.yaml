users:
  bob: {settings: {emails: false}}
cases:
  - name: a result loses its card numbers and addresses
    steps:
      - hook: result
        input: &customer {tool: read_file, text: "ann@example.com pays with 4242 4242 4242 4242"}
        result: {text: "[redacted e-mail address] pays with [redacted card number]"}
      - {hook: result, input: {tool: read_file, text: Order 4242424242424241}, result: null}

  - name: a user who keeps addresses does so for themselves alone
    steps:
      - {hook: result, user: bob, input: *customer, result: {text: "ann@example.com pays with [redacted card number]"}}
      - {hook: result, user: ann, input: {text: ann@example.com}, result: {text: "[redacted e-mail address]"}}

  - name: what the user types is kept from the model
    steps:
      - {hook: request, input: {messages: [{type: human, content: Hello}]}, result: null}
      - hook: request
        input: {messages: [{id: m1, type: human, content: Why is sk-Example0Example0Example0 refused?}]}
        result: {messages: [{id: m1, type: human, content: "Why is [redacted key] refused?"}]}

  - name: the user is asked before a placeholder is written back
    steps:
      - {hook: overwrite, input: {tool: write_file, args: {content: DEBUG=1}}, result: null}
      - hook: overwrite
        input: {tool: write_file, args: {content: "KEY=[redacted key]"}}
        result: {ask: This call has a placeholder where the real value was hidden from the model. Run it anyway?}
