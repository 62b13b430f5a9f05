cases:
  - name: /data lasts from call to call, and is the user's own in every conversation
    steps:
      - {tool: file, input: {do: list, path: /data}, result: []}
      - {tool: file, input: {do: mkdir, path: /data/x/报告}}
      - {tool: file, input: {do: write, path: /data/x/报告/a.md, text: a long one}}
      - {tool: file, input: {do: write, path: /data/x/报告/a.md, text: one}}
      - {tool: file, input: {do: append, path: /data/x/报告/a.md, text: " two"}}
      - {tool: file, input: {do: rename, path: /data/x, text: /data/y}}
      - {tool: file, input: {do: read, path: /data/y/报告/a.md}, thread: another, result: one two}
      - {tool: file, input: {do: size, path: /data/y/报告/a.md}, result: 7}
      - {tool: file, input: {do: list, path: /data}, user: other, result: []}
      - {tool: file, input: {do: remove, path: /data/y/报告/a.md}}
      - {tool: file, input: {do: read, path: /data/y/报告/a.md}, result: {error: not found}}
      - {tool: file, input: {do: crowd, path: /data/y, text: a-name-long-enough-to-fill-the-buffer-}, result: 201}

  - name: /tmp starts empty in each call
    steps:
      - {tool: file, input: {do: crowd, path: /tmp, text: a}, result: 200}
      - {tool: file, input: {do: list, path: /tmp}, result: []}
