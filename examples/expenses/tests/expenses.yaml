cases:
  - name: expenses are totalled by category, within the days
    config: {currency: JPY}
    steps:
      - {tool: add_expense, input: {day: "2026-05-01", amount: 0.1, category: Food, note: 茶}, result: {id: 1}}
      - {tool: add_expense, input: {day: "2026-05-31", amount: 0.2, category: " food "}}
      - {tool: add_expense, input: {day: "2026-05-09", amount: 30, category: travel}}
      - {tool: add_expense, input: {day: "2026-06-01", amount: 99, category: travel}}
      - tool: report_expenses
        input: &may {first_day: "2026-05-01", last_day: "2026-05-31"}
        contains: {currency: JPY, totals: {food: 0.3, travel: 30}, latest: [{id: 2}, {id: 3}, {id: 1, note: 茶}]}

  - name: each user has a database of their own
    steps:
      - {tool: add_expense, user: ann, input: &tea {day: "2026-05-02", amount: 3, category: food}, save: added}
      - {tool: report_expenses, user: bob, input: *may, result: {currency: EUR, totals: {}, latest: []}}
      - {tool: delete_expense, user: bob, input: {id: "{{added.id}}"}, result: {deleted: false}}
      - {tool: delete_expense, user: ann, input: {id: "{{added.id}}"}, result: {deleted: true}}

  - name: wrong input stores nothing
    steps:
      - {tool: add_expense, input: {day: "2026-02-30", amount: 3, category: food}, error: invalid}
      - {tool: add_expense, input: {day: "2026-05-02", amount: -3, category: food}, error: invalid}
      - {tool: add_expense, input: {day: "2026-05-02", amount: 3, category: " "}, error: invalid, message: blank}
      - {tool: report_expenses, input: *may, result: {currency: EUR, totals: {}, latest: []}}

  - name: the agent records one and reports it
    steps:
      - say: I spent 3 on tea. What is that for May?
        replies:
          - tool_calls: [{name: add_expense, args: *tea}]
          - tool_calls: [{name: report_expenses, args: *may, contains: {totals: {food: 3}}}]
          - text: 3 euros, all on food.
