grant:
  http: ["*.example.com"]
  secrets: {token: {value: s3cret-value, hosts: [api.example.com]}}
cases:
  - name: a batch gives each outcome in its place
    http:
      - url: https://api.example.com/tea?b=2&a=1
        method: POST
        headers: {Accept: "a, b"}
        body: 茶
        response: {status: 201, headers: {X-Tag: new}, body: {id: 7}}
      - {url: "https://api.example.com/gone", response: {status: 404}}
      - {url: "https://slow.example.com/", error: timeout}
      - {url: "https://down.example.com/", error: refused}
    steps:
      - action: fetch
        input:
          requests:
            - {url: "https://api.example.com/tea?a=1&b=2", post: 茶}
            - {url: "https://elsewhere.test/"}
            - {url: "https://api.example.com/gone"}
            - {url: "https://slow.example.com/"}
            - {url: "https://down.example.com/"}
        result:
          - {status: 201, url: "https://api.example.com/tea?a=1&b=2", tag: new, body: '{"id":7}'}
          - {error: denied}
          - {status: 404, url: "https://api.example.com/gone", tag: "", body: ""}
          - {error: timeout}
          - {error: failed}

  - name: a secret goes only to its hosts, and doesn't come back
    http:
      - url: https://api.example.com/me
        headers: {Authorization: Bearer s3cret-value}
        response: {body: you sent s3cret-value}
    steps:
      - action: fetch
        input: {requests: [{url: "https://api.example.com/me", token: true}, {url: "https://www.example.com/", token: true}]}
        contains: [{body: "you sent [redacted]"}, {error: denied}]

  - name: a redirect is followed unless the request says not to
    http:
      - {url: "https://www.example.com/old", response: {status: 302, headers: {Location: /new}}}
      - {url: "https://www.example.com/new", response: {body: here}}
    steps:
      - action: fetch
        input: {requests: [{url: "https://www.example.com/old"}, {url: "https://www.example.com/old", no_redirect: true}]}
        contains: [{status: 200, url: "https://www.example.com/new", body: here}, {status: 302}]
