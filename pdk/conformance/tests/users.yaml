users:
  ann: {settings: {cups: 4}, secrets: {account: ann-token}}
cases:
  - name: each user has their own settings and secrets
    config: {cups: 2}
    steps:
      - {action: mine, user: ann, contains: {cups: 4, given: {account: true, signing: false}}}
      - {action: mine, user: bob, contains: {cups: 2, given: {account: false, signing: false}}}

  - name: a user's secret is filled in for them alone
    http:
      - {url: "https://api.example.com/me", headers: {Authorization: Bearer ann-token}, response: {body: Ann}}
    steps:
      - {action: fetch, user: ann, input: &me {requests: [{url: "https://api.example.com/me", account: true}]}, contains: [{body: Ann}]}
      - {action: fetch, user: bob, input: *me, result: [{error: not found}]}

  - name: a plugin learns all of its grants
    steps:
      - {action: mine, contains: {grants: [[before_model, before_tool, after_tool, after_run], true, true, true, run, [account, signing]]}}

  - name: or that it has none
    grant: {}
    steps:
      - {action: mine, user: ann, result: {cups: 4, given: {}, grants: [[], false, false, false, "", []]}}
