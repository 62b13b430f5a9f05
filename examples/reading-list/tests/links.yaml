# yaml-language-server: $schema=../../../schemas/plugin_test.schema.json
http:
  - url: https://example.com/tea
    response:
      headers: {Content-Type: text/html}
      body: |
        <!doctype html><title>Tea &amp; time</title>
        <meta name=description content="How  long to brew.">
        <svg><title>A logo</title></svg><script>document.title = "<title>No</title>"</script>
        <p>Three minutes.
  - {url: "https://example.com/plain", response: {headers: {Content-Type: text/html}, body: <p>No title}}
cases:
  - name: a page is saved with its title, once
    steps:
      - action: save
        input: {url: "https://example.com/tea#brewing"}
        contains: {link: {url: "https://example.com/tea", title: Tea & time, summary: How long to brew., minutes: 1}}
      - {action: mark, input: {url: "https://example.com/tea", read: true}}
      - {action: save, input: {url: "HTTPS://EXAMPLE.com:443/tea"}, contains: {link: {read: true}}}
      - {action: search, contains: {total: 1}}
      - {action: search, input: {unread: true}, result: {total: 0, links: []}}
      - {action: remove, input: {url: "https://example.com/tea"}}
      - {action: search, contains: {total: 0}}

  - name: each user has a list of their own
    steps:
      - {action: save, user: owner, input: {url: "https://example.com/tea"}}
      - {action: search, user: other, contains: {total: 0}}
      - {action: mark, user: other, input: {url: "https://example.com/tea", read: true}, error: invalid}

  - name: zod refuses what is no web address
    steps:
      - {action: save, input: {url: "javascript:alert(1)"}, error: invalid, message: "url: Invalid URL"}
      - {tool: save_link, input: {url: tea}, error: invalid}
      - {tool: search_links, input: {offset: -1}, error: invalid, message: schema}

  - name: the user is told why a page was not saved
    config: {max_links: 1}
    grant: {http: [example.com]}
    http:
      - {url: "https://example.com/gone", response: {status: 404}}
      - {url: "https://example.com/slow", error: timeout}
      - {url: "https://example.com/a.pdf", response: {headers: {Content-Type: application/pdf}}}
    steps:
      - {action: save, input: {url: "https://example.com/gone"}, result: {problem: The site answered with the status 404.}}
      - {action: save, input: {url: "https://example.com/slow"}, result: {problem: The site did not answer.}}
      - {action: save, input: {url: "https://example.com/a.pdf"}, result: {problem: That is not a web page.}}
      - action: save
        input: {url: "https://example.org/"}
        result: {problem: This server does not allow that site.}
        log: "at readArticle (article.ts:"
      - {action: save, input: {url: "https://example.com/plain"}, contains: {link: {title: example.com}}}
      - {action: save, input: {url: "https://example.com/tea"}, result: {problem: The list is full.}}

  - name: the agent saves a page and finds it again
    steps:
      - say: Keep this for later.
        replies:
          - tool_calls: [{name: save_link, args: {url: "https://example.com/tea"}}]
          - tool_calls: [{name: search_links, args: {query: BREW tea}, contains: {links: [{title: Tea & time}]}}]
          - text: It is on your list.
