# yaml-language-server: $schema=../../../schemas/plugin_test.schema.json
now: 2027-01-15T08:00:00Z
users:
  ann: {settings: {repository: acme/tea}, secrets: {github: ann-token, webhook: ann-signs}}
  bob: {settings: {repository: acme/tea}, secrets: {github: bob-token}}
  cal: {secrets: {github: cal-token}}
http:
  - url: &issues https://api.github.com/repos/acme/tea/issues?state=open&sort=updated&per_page=100
    headers: {Authorization: Bearer ann-token}
    response:
      body:
        - {number: 7, title: The kettle leaks, html_url: "https://github.com/acme/tea/issues/7", labels: [{name: bug}], comments: 2, body: null}
        - {number: 8, title: Mend the kettle, html_url: "https://github.com/acme/tea/pull/8", labels: [], comments: 0, body: "", pull_request: {}}
  - {url: *issues, headers: {Authorization: Bearer bob-token}, response: {status: 404}}
cases:
  - name: the user is told what is missing
    steps:
      - {tool: issue_digest, user: dee, refusal: Connect your GitHub account}
      - {tool: issue_digest, user: cal, refusal: Set your repository}
      - {tool: issue_digest, user: bob, refusal: no repository acme/tea, jobs: []}

  - name: the first digest starts a job, which asks the model only if the issues have changed
    steps:
      - &first
        tool: issue_digest
        user: ann
        model: [{prompt: The kettle leaks, json: {summary: A leak., urgent: [7, 99]}}]
        contains: {summary: A leak., urgent: [7], issues: [{number: 7, labels: [bug]}]}
        jobs: [{key: regular, due: "2027-01-15T12:00:00Z"}]
      - {wait: 5h, ran: [{user: ann, ok: true, text: "Issues read from acme/tea: 1"}]}
      - {tool: issue_digest, user: ann, contains: {summary: A leak., checkedAt: "2027-01-15T12:00:00.000Z"}}

  - name: signed events that come together cause one refresh
    steps:
      - *first
      - {webhook: github, user: ann, input: &event {headers: {X-GitHub-Event: issues}}, sign: a guess, result: {status: 403}}
      - {webhook: github, user: ann, input: {headers: {X-GitHub-Event: ping}}, sign: ann-signs, result: {status: 204}, jobs: 1}
      - {webhook: github, user: ann, input: *event, sign: ann-signs, result: {status: 202}}
      - {webhook: github, user: ann, input: *event, sign: ann-signs, result: {status: 202}}
      - {wait: 1m, ran: [{key: changed, ok: true}]}
