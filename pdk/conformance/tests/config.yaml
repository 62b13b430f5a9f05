cases:
  - name: the record sets the settings, private config, grants and time
    config: {loud: true, size: 9, word: tea, motto: Drink}
    grant: {http: [api.example.com, other.test], files: read, secrets: {token: {value: s3cret, hosts: [api.example.com]}}}
    limits: {timeout: 150s}
    steps:
      - action: about
        contains: {settings: [true, 9, tea], motto: Drink, grants: [api.example.com, token, read, false], minutes_left: 2}

  - name: config switches the plugin off
    config: {enabled: false}
    steps: [{action: about, error: disabled}]

  - name: a setting of the wrong kind stops the load
    config: {size: 1.5}
    load_error: "size: expected integer, in the plugin's config"

  - name: so does a null
    config: {enabled: null}
    load_error: "enabled: expected boolean, in the plugin's config"

  - name: so does a setting out of bounds
    config: {size: 10}
    load_error: size

  - name: so does the plugin's own refusal
    config: {motto: refuse}
    load_error: the motto is refused
