users:
  ann: {secrets: {signing: ann's key}}
cases:
  - name: a user's URL is the same until it is revoked
    steps:
      - {action: url, user: ann, input: {handler: open}, result: &first "https://deerflow.test/api/webhooks/test.conformance/open/ann-1"}
      - {action: url, user: ann, input: {handler: open}, result: *first}
      - {action: url, user: ann, input: {handler: open, revoke: true}, result: null}
      - {action: url, user: ann, input: {handler: open}, result: "https://deerflow.test/api/webhooks/test.conformance/open/ann-2"}

  - name: a webhook gets the request, with the body's own bytes
    steps:
      - webhook: open
        user: ann
        input: {method: PUT, query: {q: [a, 2]}, headers: {X-Tag: 茶}, body: "茶\r\n"}
        result: {status: 200, json: {user: ann, method: PUT, q: [a, "2"], tag: 茶, hex: e88cb60d0a}}
      - {webhook: open, input: {body_base64: AP8=}, result: {status: 200, json: {user: local, method: POST, q: [], tag: "", hex: 00ff}}}
      - {webhook: open, contains: {json: {hex: ""}}}

  - name: it answers with text, or with nothing
    steps:
      - {webhook: open, input: {body: teapot}, result: {status: 418, text: 茶}}
      - {webhook: open, input: {body: nothing}, result: {status: 204}}

  - name: a signed one takes only what its user's key has signed
    steps:
      - {webhook: signed, user: ann, input: {body: nothing}, sign: ann's key, result: {status: 204}}
      - webhook: signed
        user: ann
        input: {body: nothing, headers: {x-signature: "v1=cehB//M2OAntokCB7uKl4skielSwgj73Mm5zCX2pCaa5ytb0aRXS1J63KTNQ1uUR1h0nNPKT5ALy8SqM3sW+fw=="}}
        result: {status: 204}
      - {webhook: signed, user: ann, input: {body: nothing}, sign: another key, result: {status: 403}}
      - {webhook: signed, user: ann, input: {body: nothing}, result: {status: 403}}
      - {webhook: signed, user: bob, input: {body: nothing}, sign: ann's key, result: {status: 403}}

  - name: webhooks need the grant
    grant: {}
    steps:
      - {action: url, input: {handler: open}, result: {error: denied}}
      - {webhook: open, error: not_granted}
