now: 2027-01-15T08:00:00Z # a Friday, and 1800000000 in seconds
cases:
  - name: a job runs at its time, as its user, by the test's clock
    steps:
      - action: jobs
        user: ann
        input: {do: schedule, key: a, title: 茶, after: 90, payload: {say: done}}
        result: {key: a, handler: tick, title: 茶, payload: {say: done}, cron: "", zone: "", due: 1800000090, paused: false, failures: 0, last: null}
        jobs: [{key: a, due: "2027-01-15T08:01:30Z"}]
      - {action: jobs, user: bob, input: {do: list}, result: []}
      - {wait: 89s, ran: []}
      - {wait: 1h, user: ann, ran: [{user: ann, key: a, handler: tick, at: "2027-01-15T08:01:30Z", ok: true, text: done}], jobs: []}
      - {action: store, user: ann, input: {ops: [{do: get, key: tick}]}, result: [{attempt: [a, 1800000090, 1], now: 1800000090, user: ann}]}

  - name: with no time and no key it runs at once, under its handler's name
    steps:
      - {action: jobs, input: {do: schedule}, contains: {key: tick, payload: {}, due: 1800000000}, ran: [{key: tick, ok: true}]}

  - name: a key is replaced and cancelled
    steps:
      - {action: jobs, input: {do: schedule, key: a, after: 5}}
      - {action: jobs, input: {do: schedule, key: a, at: 1800003600}, jobs: [{key: a, due: "2027-01-15T09:00:00Z"}]}
      - {action: jobs, input: {do: cancel, key: a}, result: null, jobs: []}
      - {wait: 1d, ran: []}

  - name: a cron line repeats in its zone
    steps:
      - {action: jobs, input: {do: schedule, cron: 0 9 * * MON-FRI, zone: Asia/Tokyo, payload: {say: up}}}
      - {wait: "2027-01-19T12:00:00Z", ran: [{at: "2027-01-18T00:00:00Z"}, {at: "2027-01-19T00:00:00Z"}]}
      - {action: jobs, input: {do: list}, contains: [{cron: 0 9 * * MON-FRI, zone: Asia/Tokyo, due: 1800403200, last: [1800316800, true, up]}]}

  - name: a job that fails keeps nothing, and is tried again
    steps:
      - {action: jobs, input: {do: schedule, payload: {refuse: 1}}, ran: [{ok: false, text: not yet}]}
      - {action: store, input: {ops: [{do: get, key: tick}]}, result: [null]}
      - {action: jobs, input: {do: list}, contains: [{failures: 1, due: 1800000030, last: [1800000000, false, not yet]}]}
      - {wait: 1m, ran: [{ok: true}]}
      - {action: store, input: {ops: [{do: get, key: tick}]}, contains: [{attempt: [tick, 1800000030, 2]}]}

  - name: a call that fails schedules nothing
    steps:
      - {action: jobs, input: {do: abandon, after: 5}, error: failed, jobs: []}

  - name: a job's handler can be called by itself
    steps:
      - {job: tick, input: {say: hi}, result: hi}
      - {action: store, input: {ops: [{do: get, key: tick}]}, contains: [{attempt: null}]}

  - name: a bad schedule and a full queue are errors that a handler can tell apart
    limits: {jobs: 1}
    steps:
      - {action: jobs, input: {do: schedule, cron: at noon}, result: {error: malformed}}
      - {action: jobs, input: {do: schedule, key: a, after: 5}, jobs: 1}
      - {action: jobs, input: {do: schedule, key: b, after: 5}, result: {error: limit}}

  - name: jobs need the grant
    grant: {}
    steps:
      - {action: jobs, input: {do: schedule}, result: {error: denied}}
      - {action: jobs, input: {do: list}, result: {error: denied}}
      - {job: tick, error: not_granted}
