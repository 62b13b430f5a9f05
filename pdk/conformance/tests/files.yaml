files:
  uploads/a.txt: 茶
  /mnt/skills/tea/SKILL.md: Brew.
cases:
  - name: files are read by relative and absolute paths
    steps:
      - {tool: file, input: {do: read, path: uploads/a.txt}, result: 茶}
      - {tool: file, input: {do: size, path: /mnt/user-data/uploads/a.txt}, result: 3}
      - {tool: file, input: {do: read, path: /mnt/skills/tea/SKILL.md}, result: Brew.}
      - {tool: file, input: {do: list, path: /mnt/user-data}, result: [outputs, uploads, workspace]}
      - {tool: file, input: {do: read, path: uploads/b.txt}, result: {error: not found}}

  - name: files are written, moved and removed
    steps:
      - {tool: file, input: {do: mkdir, path: outputs/x/报告}}
      - {tool: file, input: {do: mkdir, path: outputs/x}, result: null}
      - {tool: file, input: {do: write, path: outputs/x/报告/a.md, text: a long one}}
      - {tool: file, input: {do: write, path: outputs/x/报告/a.md, text: one}}
      - {tool: file, input: {do: append, path: outputs/x/报告/a.md, text: " two"}, files: {outputs/x/报告/a.md: one two}}
      - {tool: file, input: {do: rename, path: outputs/x/报告/a.md, text: outputs/b.md}, files: {outputs/b.md: one two}}
      - {tool: file, input: {do: remove, path: outputs/b.md}, files: {outputs/b.md: null}}
      - {tool: file, input: {do: remove, path: outputs/x/报告}}
      - {tool: file, input: {do: list, path: outputs/x}, result: []}
      - {tool: file, input: {do: crowd, path: outputs/x, text: a-name-long-enough-to-fill-the-buffer-}, result: 200}

  - name: skills are read-only, and conversations are apart
    steps:
      - {tool: file, input: {do: write, path: /mnt/skills/tea/SKILL.md}, result: {error: read-only}}
      - {tool: file, input: {do: write, path: outputs/mine.md}, thread: one, files: {outputs/mine.md: ""}}
      - {tool: file, input: {do: list, path: outputs}, thread: two, result: []}
