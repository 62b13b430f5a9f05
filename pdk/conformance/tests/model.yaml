cases:
  - name: the model answers in text
    grant: {model: {name: fast}}
    steps:
      - {action: model, input: {prompt: Name a drink.}, model: [{prompt: Name a drink., text: 绿茶}], result: [绿茶, fast, 7, 2, 9]}
      - {action: model, input: {prompt: a, max_tokens: 1}, model: [{prompt: Be brief., text: far too long}], result: {error: failed}}
      - {action: model, input: {prompt: a}, model: [{error: failed}], result: {error: failed}}

  - name: or in the shape of a type
    steps:
      - {action: model, input: &typed {prompt: Rate it., typed: true}, model: [{json: {mood: good, stars: 5}}], result: [good, 5]}
      - {action: model, input: *typed, model: [{json: {mood: fine, stars: 5}}], result: {error: failed}}
      - {action: model, input: *typed, model: [{json: {mood: good, stars: 6}}], result: {error: failed}}
      - {action: model, input: *typed, model: [{text: Five stars.}], result: {error: failed}}

  - name: each user has a budget for the day
    now: 2027-01-15T23:00:00Z
    grant: {model: {daily_tokens: 8}}
    steps:
      - {action: model, input: {prompt: a}, model: [{text: b}]}
      - {action: model, input: {prompt: a}, result: {error: limit}}
      - {action: model, user: other, input: {prompt: a}, model: [{text: b}]}
      - {wait: 1h}
      - {action: model, input: {prompt: a}, model: [{text: b}]}

  - name: the model needs the grant
    grant: {}
    steps:
      - {action: model, input: {prompt: a}, result: {error: denied}}
