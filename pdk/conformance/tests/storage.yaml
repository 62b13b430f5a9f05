cases:
  - name: a call sees its writes, and so does the next
    steps:
      - action: store
        input: {ops: [{do: get, key: 茶}, {do: put, key: 茶, value: {cups: [1]}}, {do: get, key: 茶}]}
        result: [null, null, {cups: [1]}]
      - action: store
        input: {ops: [{do: get, key: 茶}, {do: delete, key: 茶}, {do: delete, key: 茶}, {do: get, key: 茶}]}
        result: [{cups: [1]}, null, null, null]

  - name: a peek sees what is stored, and the call's own writes
    steps:
      - {action: store, input: {ops: [{do: peek, key: a}, {do: put, key: a, value: own}]}, result: [null, null]}
      - {action: store, input: {shared: true, ops: [{do: peek, key: a}, {do: put, key: a, value: common}]}, result: [null, null]}
      - {action: store, user: other, input: {ops: [{do: peek, key: a}]}, result: [null]}
      - {action: store, user: other, input: {shared: true, ops: [{do: peek, key: a}]}, result: [common]}
      - action: store
        input: {ops: [{do: peek, key: a}, {do: put, key: a, value: new}, {do: peek, key: a}, {do: delete, key: a}, {do: peek, key: a}]}
        result: [own, null, new, null, null]

  - name: bytes are stored as they are, and none are not nothing
    steps:
      - action: store
        input:
          ops:
            - {do: put_bytes, key: many, count: 100000}
            - {do: put_bytes, key: none}
            - {do: get_bytes, key: many}
            - {do: get_bytes, key: none}
            - {do: get_bytes, key: absent}
            - {do: get, key: many}
        result: [null, null, 100000, 0, null, {error: failed}]

  - name: users are apart, except in shared storage
    steps:
      - {action: store, user: owner, input: {ops: [{do: put, key: a, value: own}]}}
      - {action: store, user: owner, input: {shared: true, ops: [{do: put, key: b, value: common}]}}
      - {action: store, user: other, input: {ops: [{do: scan}]}, result: [[]]}
      - action: store
        user: other
        input: {shared: true, ops: [{do: scan}, {do: get, key: b}, {do: delete, key: b}, {do: keys}]}
        result: [[[b, common]], common, null, [0, ""]]

  - name: a scan follows its prefix and cursor through every page
    steps:
      - {action: store, input: {ops: [{do: fill, key: n/, count: 1700}, {do: fill, key: o/, count: 1}]}}
      - action: store
        input: {ops: [{do: keys, key: n/}, {do: keys, after: n/0031}, {do: scan, key: n/, after: n/1697}]}
        result: [[1700, n/1699], [1669, o/0000], [[n/1698, 1698], [n/1699, 1699]]]

  - name: a handler that fails keeps nothing, and says why
    steps:
      - {action: store, input: {ops: &put [{do: put, key: a, value: 1}], then: refuse}, error: invalid, message: refused on purpose}
      - {action: store, input: {ops: *put, then: fail}, error: failed, message: failed on purpose}
      - {action: store, input: {ops: *put, then: panic}, error: failed, message: "panic: panicked on purpose"}
      - {action: store, input: {ops: *put, then: panic}, error: failed, message: store.}
      - {action: store, input: {ops: [{do: scan}]}, result: [[]]}

  - name: limits and denials are errors that a handler can deal with
    grant: {}
    limits: {storage: 1KiB}
    steps:
      - {action: store, input: {ops: [{do: put_bytes, key: a, count: 2000}]}, result: [{error: limit}]}
      - {action: store, input: {shared: true, ops: [{do: get, key: a}, {do: scan}]}, result: [{error: denied}, {error: denied}]}
      - {action: store, input: {shared: true, ops: [{do: peek, key: a}]}, result: [{error: denied}]}
      - {action: fetch, input: {requests: [{url: "https://api.example.com/"}]}, result: [{error: denied}]}
      - {tool: file, input: {do: read, path: uploads/a.txt}, result: {error: denied}}
