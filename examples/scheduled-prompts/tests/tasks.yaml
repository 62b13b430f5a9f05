# yaml-language-server: $schema=../../../schemas/plugin_test.schema.json
now: 2027-01-15T08:00:00Z # a Friday
cases:
  - name: a task repeats in the browser's zone, each time in a new conversation
    steps:
      - {tool: create_task, input: &news {title: News, prompt: Sum up the news., cron: 0 9 * * MON-FRI}, refusal: time zone is not known}
      - {action: overview, input: &tokyo {zone: Asia/Tokyo}, result: []}
      - {tool: create_task, input: *news, contains: {id: "1", state: active, next: "2027-01-18T09:00:00+09:00"}}
      - wait: 4d
        runs: [{title: "News · 2027-01-18 09:00", prompt: Sum up the news., new_thread: true}, {title: "News · 2027-01-19 09:00"}]
      - {action: overview, input: *tokyo, contains: [{runs: [{at: "2027-01-19T09:00:00+09:00", status: success}, {status: success}]}]}

  - name: a single task is done once it has run, and a new time starts it again
    steps:
      - {action: create_task, input: {title: Tea, prompt: Remind me., at: "2027-01-15T10:00", zone: Europe/Paris}, jobs: [{due: "2027-01-15T09:00:00Z"}]}
      - {wait: 1d, runs: 1, jobs: []}
      - {action: update_task, input: {id: "1", title: Green tea}, contains: {title: Green tea, state: done}, jobs: []}
      - {action: pause_task, input: {id: "1", paused: false}, refusal: That time has passed}
      - {action: update_task, input: {id: "1", at: "2027-02-01T10:00"}, contains: {state: active}, jobs: 1}

  - name: a paused task runs only by hand, even after a change
    steps:
      - &daily {action: create_task, input: {title: News, prompt: Sum up the news., cron: 0 9 * * *, zone: UTC}}
      - {action: pause_task, input: {id: "1"}, contains: {state: paused, next: null}}
      - {tool: update_task, input: {id: "1", prompt: Be brief., cron: 0 10 * * *}, contains: {state: paused}}
      - {wait: 2d, runs: []}
      - {tool: run_task_now, input: {id: "1"}, runs: [{prompt: Be brief.}], jobs: []}
      - {action: pause_task, input: {id: "1", paused: false}, contains: {next: "2027-01-17T10:00:00+00:00"}}
      - {tool: delete_task, input: {id: "1"}, jobs: []}

  - name: a wrong schedule is explained, and changes nothing
    steps:
      - *daily
      - {tool: update_task, input: {id: "1", title: Lost, cron: at noon}, refusal: a cron line has five fields}
      - {tool: update_task, input: {id: "1", cron: 0 9 * * *, zone: Mars/Olympus}, refusal: Mars/Olympus is unknown}
      - {tool: update_task, input: {id: "1", at: tomorrow}, refusal: Write at as}
      - {tool: update_task, input: {id: "1", at: "2020-01-01T09:00"}, refusal: That time has passed}
      - {tool: get_task, input: {id: "1"}, contains: {title: News, cron: 0 9 * * *, state: active}}

  - name: each user has their own
    steps:
      - *daily
      - {tool: list_tasks, user: other, contains: {tasks: []}}
      - {tool: delete_task, user: other, input: {id: "1"}, refusal: There is no task 1}

  - name: a task that meets the limit on runs says so
    limits: {daily_runs: 1}
    steps:
      - *daily
      - {action: run_task_now, input: {id: "1"}, runs: 1}
      - {wait: 1h, ran: [{ok: false}]}
      - tool: get_task
        input: {id: "1"}
        contains: {problem: "The task could not be started: the user's runs are over the limit of 1 a day (limits.daily_runs)."}
