openapi: 3.1.0
info:
  title: deerflow
  version: "1"
  description: >-
    /api/langgraph/ is an alias of /api/. Any route may refuse a request with the Error body: 401 with no credentials,
    403 for a failed CSRF or origin check, 404 for what is missing or another user's, 413 past a size limit,
    408 for a body that is sent too slowly, 421 for an unknown Host, 422 for invalid input, 429 or 503 with Retry-After,
    and 507 when the user's files fill their room. HEAD works wherever GET does.
    What is marked x-internal is for the built-in workspace alone, and may change in any release.
security: [{bearer: []}, {apiKey: []}, {session: []}]
paths:
  /health:
    get:
      summary: Say that the server is up
      security: []
      responses:
        "200": {description: Up, content: {application/json: {schema: {type: object, required: [status]}}}}
        default: &error {$ref: "#/components/responses/Error"}
  /ready:
    get:
      summary: Say that the store answers and the server is not stopping
      security: []
      responses:
        "200": {description: Ready, content: {application/json: {schema: {type: object, required: [status]}}}}
        default: *error
  /metrics:
    get:
      summary: Get the Prometheus metrics (administrators)
      responses: {"200": {description: The metrics, content: {"*/*": {}}}, default: *error}
  /api/openapi.json:
    get:
      summary: Get this document
      security: []
      responses: {"200": {description: The document, content: {application/json: {schema: {type: object}}}}, default: *error}

  /api/v1/auth/setup-status:
    get:
      summary: Say whether an administrator is needed, and whether visitors may register
      security: []
      responses:
        "200":
          description: The status
          content:
            application/json:
              schema:
                type: object
                required: [needs_setup, registration_enabled]
                properties: {sso: {type: object, required: [name]}}
                additionalProperties: {type: boolean}
        default: *error
  /api/v1/auth/initialize:
    post:
      summary: Make the first administrator with the one-time link's token, and sign in
      security: []
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewAccount", required: [setup_token], properties: {setup_token: {type: string}}}
      responses:
        "201": &account {description: The account, content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: *error
  /api/v1/auth/register:
    post:
      summary: Make an ordinary account, if registration is open, and sign in
      security: []
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewAccount"}}}}
      responses: {"201": *account, default: *error}
  /api/v1/auth/login/local:
    post:
      summary: Sign in, setting the cookies access_token and csrf_token
      security: []
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, required: [username, password], properties: {username: {type: string}, password: {type: string}}}
      responses:
        "200":
          description: Signed in
          content: {application/json: {schema: {type: object, required: [expires_in, needs_setup], properties: {expires_in: {type: integer}}}}}
        default: *error
  /api/v1/auth/sso/start:
    get:
      summary: Send the browser to the provider of single sign-on
      security: []
      parameters: [{name: next, in: query, description: A path under /workspace/ to come back to, schema: {type: string}}]
      responses:
        "302": &signOn {description: "On, or to /login?error=sso_failed or sso_denied"}
        default: *error
  /api/v1/auth/sso/callback:
    get:
      summary: Take the provider's answer, and sign in
      security: []
      responses: {"302": *signOn, default: *error}
  /api/v1/auth/logout:
    post:
      summary: End the session
      security: []
      responses:
        "200": &done {description: Done, content: {application/json: {schema: {type: object, required: [message]}}}}
        default: *error
  /api/v1/auth/me:
    get:
      summary: Get the caller's account
      responses: {"200": *account, default: *error}
  /api/changes:
    get:
      x-internal: true
      summary: Follow what changes for the caller, until their session ends. `ready` gives their user ID, and each `change` a list of topics to read again.
      responses:
        "200": {description: Server-sent events, content: {text/event-stream: {}}}
        default: *error
  /api/v1/auth/tokens:
    get:
      summary: List the caller's API tokens, oldest first
      responses:
        "200": {description: The tokens, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Token"}}}}}
        default: *error
    post:
      summary: Make an API token. It needs a session (403 for a token), and fewer than 100 tokens (409).
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string, maxLength: 100}
                plugins: {type: array, minItems: 1, items: {type: string}, description: "Each a namespace, or NAMESPACE/ACTION. The token may then call those actions, and nothing else (403)."}
      responses:
        "201":
          description: The token, with its secret, which is never given again
          content: {application/json: {schema: {$ref: "#/components/schemas/Token", required: [token], properties: {token: {type: string}}}}}
        default: *error
  /api/v1/auth/tokens/{token_id}:
    parameters: [{name: token_id, in: path, required: true, schema: {type: string}}]
    delete:
      summary: Revoke one of the caller's API tokens
      responses: {"200": *done, default: *error}
  /api/v1/auth/change-password:
    post:
      summary: Change the caller's password, and end their other sessions. It needs a session. A wrong current_password is 403, and is throttled.
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [current_password, new_password], properties: {current_password: {type: string}, new_password: {type: string, minLength: 8, maxLength: 1024}}}
      responses: {"200": *done, default: *error}
  /api/v1/auth/sessions:
    get:
      summary: List the caller's sessions, newest first. It needs a session.
      responses:
        "200":
          description: The sessions, with the address and browser that each began from
          content: {application/json: {schema: {type: array, items: {type: object, required: [id, created_at, expires_at, address, user_agent, current]}}}}
        default: *error
    delete:
      summary: End all the caller's sessions but this one
      responses: {"200": *done, default: *error}
  /api/v1/auth/sessions/{session_id}:
    parameters: [{name: session_id, in: path, required: true, schema: {type: string}}]
    delete:
      summary: End one of the caller's sessions. It needs a session.
      responses: {"200": *done, default: *error}
  /api/v1/auth/link/check:
    post:
      x-internal: true
      summary: Say what a link's token, or a setup_token, is for, without spending it
      security: []
      requestBody: {content: {application/json: {schema: {type: object, properties: {token: {type: string}, setup_token: {type: string}}}}}}
      responses:
        "200": {description: The link works, content: {application/json: {schema: {type: object, required: [kind], properties: {kind: {enum: [setup, invite, reset]}}}}}}
        default: *error
  /api/v1/auth/link/use:
    post:
      summary: Spend an invitation or a reset link on a password, and sign in. A link that is wrong, expired or used is 410.
      security: []
      requestBody: {content: {application/json: {schema: {type: object, required: [token, password], properties: {token: {type: string}, password: {type: string}}}}}}
      responses: {"200": *account, default: *error}

  /api/admin/users:
    get:
      summary: List the accounts with their use of disk and model tokens, and the links that still work (administrators)
      responses:
        "200":
          description: The accounts, by address
          content:
            application/json:
              schema:
                type: object
                required: [users, links]
                properties:
                  users:
                    type: array
                    items: {type: object, required: [id, email, system_role, created_at, single_sign_on, has_password, role_from_provider, disk_bytes, tokens_this_month, tokens]}
                  links: {type: array, items: {$ref: "#/components/schemas/Link"}}
        default: *error
  /api/admin/users/{user_id}:
    parameters: [&userId {name: user_id, in: path, required: true, schema: {type: string}}]
    patch:
      summary: Promote or demote a user (an administrator's session). It is 409 for the last administrator, or a role that single sign-on decides.
      requestBody: {content: {application/json: {schema: {type: object, required: [system_role], properties: {system_role: {enum: [admin, user]}}}}}}
      responses: {"200": *done, default: *error}
    delete:
      summary: Remove a user and all their data (administrators). It is 409 for the last administrator.
      responses: {"200": *done, default: *error}
  /api/admin/users/{user_id}/sign-out:
    parameters: [*userId]
    post:
      summary: End a user's sessions, and revoke their tokens (administrators)
      responses: {"200": *done, default: *error}
  /api/admin/users/{user_id}/reset:
    parameters: [*userId]
    post:
      summary: Make a link that sets a new password, good for a day (an administrator's session). It is 409 for an account that has only single sign-on.
      responses:
        "201": &link
          description: The link, whose url is never given again
          content: {application/json: {schema: {$ref: "#/components/schemas/Link", required: [url]}}}
        default: *error
  /api/admin/links:
    post:
      summary: Make an invitation, good for a week (an administrator's session). It is 409 if the address has an account.
      requestBody: {content: {application/json: {schema: {type: object, required: [email], properties: {email: {type: string}, admin: {type: boolean}}}}}}
      responses: {"201": *link, default: *error}
  /api/admin/links/{link_id}:
    parameters: [{name: link_id, in: path, required: true, schema: {type: string}}]
    delete:
      summary: Withdraw an invitation or a reset link (administrators)
      responses: {"200": *done, default: *error}

  /api/plugins:
    get:
      summary: List the plugins in load order, disabled ones too
      responses:
        "200": {description: The plugins, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Plugin"}}}}}
        default: *error
  /api/plugins/modules/{module}/{file}:
    parameters:
      - {name: module, in: path, required: true, schema: {type: string}}
      - {name: file, in: path, required: true, schema: {type: string, pattern: '^[0-9a-f]{64}\.mjs$'}}
    get:
      summary: Download an inline browser module
      responses: {"200": {description: The code, content: {text/javascript: {}}}, default: *error}
  /api/plugins/{namespace}/assets/{revision}/{path}:
    parameters:
      - &namespace {name: namespace, in: path, required: true, schema: {type: string}}
      - {name: revision, in: path, required: true, schema: {type: string}}
      - &path {name: path, in: path, required: true, description: May contain slashes., schema: {type: string}}
    get:
      summary: Download a file that a plugin's manifest lists
      responses: {"200": &file {description: The file, content: {"*/*": {}}}, default: *error}
  /api/plugins/{namespace}/actions/{name}:
    parameters:
      - *namespace
      - &name {name: name, in: path, required: true, schema: {type: string}}
      - {name: X-Deerflow-Plugin-Viewer, in: header, description: 409 unless it is the caller's id., schema: {type: string}}
    post:
      summary: Call a backend action
      description: 403 if the plugin is disabled, 502 if it fails, 503 if it is overloaded, 504 if it times out.
      requestBody: {description: At most 256 KiB., content: {application/json: {schema: {type: object}}}}
      responses: {"200": {description: The handler's value, content: {application/json: {schema: {}}}}, default: *error}
  /api/plugins/{namespace}/tools:
    parameters: [*namespace]
    get:
      summary: List a plugin's tools, but for those that the guardrails deny
      responses:
        "200":
          description: The tools. A disabled plugin has none.
          content: {application/json: {schema: {type: object, required: [tools], properties: {tools: {type: array, items: {$ref: "#/components/schemas/PluginTool"}}}}}}
        default: *error
  /api/plugins/{namespace}/tools/{name}:
    parameters:
      - *namespace
      - *name
      - {name: thread_id, in: query, description: One of the caller's threads. The tool is called in it and may use its files., schema: {type: string}}
      - {name: approved, in: query, description: The user has seen the input and agrees to the call., schema: {type: boolean}}
    post:
      summary: Call a tool as the model would, under the same guardrails
      description: 403 if a guardrail refuses, 428 if the call needs approval, 422 if the input breaks the schema. Otherwise as for an action.
      requestBody: {description: At most 256 KiB., content: {application/json: {schema: {type: object}}}}
      responses: {"200": {description: The tool's value, content: {application/json: {schema: {}}}}, default: *error}
  /api/webhooks/{namespace}/{handler}/{token}:
    parameters:
      - *namespace
      - {name: handler, in: path, required: true, schema: {type: string}}
      - {name: token, in: path, required: true, description: The credential of one user's URL for this handler., schema: {type: string}}
    post: &webhook
      summary: Call a plugin's webhook, as the user whose URL it is
      description: >-
        The handler chooses the status, from 200 to 299 or 400 to 599. The server's own are 404 for any URL that leads to no handler,
        403 for a wrong signature, 413 for a body over 1 MiB, 429 past the rate, and otherwise those of an action.
      security: []
      requestBody: {description: At most 1 MiB., content: {"*/*": {}}}
      responses:
        "200": {description: The handler's answer, content: {application/json: {schema: {}}, text/plain: {}}}
        "204": {description: The handler's answer has no body}
        default: *error
    get: *webhook
    put: *webhook
    patch: *webhook
    delete: *webhook
  /api/plugins/{namespace}/me/secrets:
    parameters: [*namespace]
    get:
      summary: List the secrets that the caller can give a plugin, and how each stands. No route returns a value
      responses: &secrets
        "200":
          description: The secrets, by name
          content:
            application/json:
              schema:
                type: object
                required: [secrets]
                properties:
                  secrets:
                    type: array
                    items:
                      type: object
                      required: [name, title, description, hosts, state]
                      properties:
                        name: {type: string}
                        title: {type: string}
                        description: {type: string}
                        hosts: {type: array, items: {type: string}}
                        provider: {type: string, description: The host at which an account is connected. A secret that is pasted has none.}
                        scopes: {type: array, items: {type: string}}
                        state: {enum: [set, missing, reconnect, locked], description: locked means that the server lacks the key that it was saved with.}
                        new_hosts: {type: array, items: {type: string}, description: Hosts to which it won't go until the caller allows them.}
                        new_scopes: {type: array, items: {type: string}, description: Scopes that connecting again would add.}
                        set_at: {type: string, format: date-time}
        default: *error
  /api/plugins/{namespace}/me/secrets/{name}:
    parameters: [*namespace, *name]
    put:
      summary: Store the caller's secret or, with only hosts, let the stored one go to them
      description: hosts are those that the user was shown. If the secret has any other, the answer is 409.
      requestBody: {content: {application/json: {schema: {type: object, properties: {value: {type: string}, hosts: {type: array, items: {type: string}}}}}}}
      responses: *secrets
    delete: {summary: "Delete the caller's secret, or disconnect their account", responses: *secrets}
  /api/plugins/{namespace}/me/secrets/{name}/connect:
    parameters: [*namespace, *name]
    post:
      summary: Begin to connect an account by OAuth 2
      requestBody: {content: {application/json: {schema: {type: object, properties: {hosts: {type: array, items: {type: string}}}}}}}
      responses: &providerAddress
        "200": {description: The provider's address for the browser to visit, content: {application/json: {schema: {type: object, required: [url], properties: {url: {type: string}}}}}}
        default: *error
  /api/plugins/{namespace}/me/secrets/{name}/callback:
    parameters: [*namespace, *name]
    get: &providerAnswer
      summary: Take the provider's answer, in the session that began the sign-in
      responses: {"302": {description: "To the workspace, with the outcome in the query"}, default: *error}
  /api/plugins/{namespace}/me:
    parameters: [*namespace]
    get:
      summary: Read the caller's own switch, settings, jobs, webhooks and model use in a plugin
      responses: &card {"200": {description: The card as it now is, content: {application/json: {schema: {$ref: "#/components/schemas/PluginCard"}}}}, default: *error}
  /api/plugins/{namespace}/me/switch:
    parameters: [*namespace]
    put:
      summary: Switch a plugin on or off for the caller
      requestBody: {content: {application/json: {schema: {type: object, required: ["on"], properties: {"on": {type: boolean}}}}}}
      responses: *card
  /api/plugins/{namespace}/me/settings:
    parameters: [*namespace]
    patch:
      summary: Change some of the caller's own settings, all or none
      requestBody: {description: Values by key. A null puts the operator's value back., content: {application/json: {schema: {type: object}}}}
      responses: *card
  /api/plugins/{namespace}/me/jobs:
    parameters:
      - *namespace
      - {name: key, in: query, required: true, schema: {type: string}}
    patch:
      summary: Pause or resume one of the caller's jobs
      requestBody: {content: {application/json: {schema: {type: object, required: [paused], properties: {paused: {type: boolean}}}}}}
      responses: *card
    delete: {summary: Delete one of the caller's jobs, responses: *card}
  /api/plugins/{namespace}/me/webhooks/{name}:
    parameters: [*namespace, *name]
    post: {summary: Give the caller a new URL for a webhook in place of any that they have, responses: *card}
    delete: {summary: Revoke the caller's URL for a webhook, responses: *card}
  /api/plugin-states:
    get:
      summary: Say how each configured plugin stands on this gateway
      description: Anyone but an administrator gets only the names of those that failed to load.
      responses: &states
        "200":
          description: The states
          content: {application/json: {schema: {type: object, required: [plugins], properties: {plugins: {type: array, items: {type: object, required: [name, "off", failed]}}}}}}
        default: *error
  /api/plugin-states/reload:
    post: {summary: Have every gateway load its plugins again (administrators), description: 409 if that changed nothing on one of them., responses: *states}
  /api/plugin-frames/preview:
    get:
      summary: Get the empty document in which an HTML file's scripts run
      x-internal: true
      security: []
      responses: {"200": {description: The document, content: {text/html: {}}}, default: *error}
  /api/plugin-frames/{namespace}/{token}:
    parameters:
      - *namespace
      - &frameToken {name: token, in: path, required: true, description: Signed and expiring. It is in the listing's frame., schema: {type: string}}
    get:
      summary: Get the document of an isolated plugin's frame
      x-internal: true
      security: []
      responses: {"200": {description: The document, content: {text/html: {}}}, default: *error}
  /api/plugin-assets/{namespace}/{token}/{path}:
    parameters: [*namespace, *frameToken, *path]
    get:
      summary: Download a plugin's browser code into its frame, which has no cookies
      x-internal: true
      security: []
      responses: {"200": *file, default: *error}
  /api/plugin-builds:
    get:
      summary: Say how the builds of `run --dev` stand
      x-internal: true
      responses:
        "200":
          description: Without --dev, watching is false. The revision changes when a build has loaded.
          content: {application/json: {schema: {type: object, required: [watching, revision, building, failures]}}}
        default: *error

  /api/assistants/search:
    post:
      summary: List the assistants
      requestBody: {content: {application/json: {schema: {type: object, properties: {graph_id: {type: string}, name: {type: string}}}}}}
      responses:
        "200": {description: The assistants, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Assistant"}}}}}
        default: *error
  /api/assistants/{assistant_id}:
    parameters: [{name: assistant_id, in: path, required: true, schema: {type: string}}]
    get:
      summary: Get an assistant
      responses:
        "200": {description: The assistant, content: {application/json: {schema: {$ref: "#/components/schemas/Assistant"}}}}
        default: *error

  /api/threads:
    post:
      summary: Make a thread, or return the caller's own that has this id
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                thread_id: &threadID {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
                metadata: {type: object}
                if_exists: {enum: [do_nothing, raise]}
      responses:
        "200": &thread {description: The thread, content: {application/json: {schema: {$ref: "#/components/schemas/Thread"}}}}
        default: *error
  /api/threads/search:
    post:
      summary: List the caller's threads, with only the title in values
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ThreadFilter"
              properties:
                limit: {type: integer, minimum: 1, maximum: 1000, default: 100}
                offset: {type: integer, minimum: 0}
                sort_by: {enum: [updated_at, state_updated_at, created_at, thread_id, status]}
                sort_order: {enum: [desc, asc]}
      responses:
        "200": {description: The threads, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Thread"}}}}}
        default: *error
  /api/messages/search:
    post:
      summary: Find words in the caller's titles and messages, newest thread first
      description: One request does a bounded amount of work, so a reply may have a next_cursor and no data.
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [query], properties: {query: {type: string, maxLength: 200}, cursor: {type: string}}}
      responses:
        "200":
          description: Up to 20 threads, each with up to 3 messages
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      required: [thread, matches]
                      properties:
                        thread: {$ref: "#/components/schemas/Thread"}
                        matches: {type: array, items: {type: object, required: [message_id, type, excerpt]}}
                  next_cursor: {type: [string, "null"]}
        default: *error
  /api/threads/count:
    post:
      summary: Count the caller's threads
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ThreadFilter"}}}}
      responses: {"200": {description: The number, content: {application/json: {schema: {type: integer}}}}, default: *error}
  /api/threads/{thread_id}:
    parameters: [&inThread {name: thread_id, in: path, required: true, schema: *threadID}]
    get:
      summary: Get a thread
      responses: {"200": *thread, default: *error}
    patch:
      summary: Merge keys into a thread's metadata
      requestBody: {content: {application/json: {schema: {type: object, properties: {metadata: {type: object}}}}}}
      responses: {"200": *thread, default: *error}
    delete:
      summary: Cancel a thread's run, and delete it with its runs and files
      responses: {"200": *done, default: *error}
  /api/threads/{thread_id}/state:
    parameters: [*inThread]
    get:
      summary: Get a thread's latest state
      responses:
        "200": &state {description: The state, content: {application/json: {schema: {$ref: "#/components/schemas/State"}}}}
        default: *error
    post:
      summary: Change a thread's state; 409 during a run
      requestBody: {content: {application/json: {schema: {type: object, properties: {values: {type: object}, checkpoint_id: {type: string}}}}}}
      responses: {"200": *state, default: *error}
  /api/threads/{thread_id}/state/checkpoint:
    parameters: [*inThread]
    post:
      summary: Get the state at a checkpoint object
      requestBody: {content: {application/json: {schema: {type: object, properties: {checkpoint: {type: object}}}}}}
      responses: {"200": *state, default: *error}
  /api/threads/{thread_id}/state/{checkpoint_id}:
    parameters: [*inThread, {name: checkpoint_id, in: path, required: true, schema: {type: string}}]
    get:
      summary: Get the state at a checkpoint
      responses: {"200": *state, default: *error}
  /api/threads/{thread_id}/messages/page:
    parameters: [*inThread]
    get:
      summary: Get a thread's newest messages, or those before an earlier page
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
        - {name: before_seq, in: query, description: The last page's next_before_seq., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The page, oldest first
          content:
            application/json:
              schema:
                type: object
                required: [data, has_more, next_before_seq, thread, checkpoint_id, usage]
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      required: [seq, content]
                      properties:
                        seq: {type: integer, description: "The message's place in the latest state, from 1."}
                        content: {type: object, description: The message.}
                  has_more: {type: boolean}
                  next_before_seq: {type: [integer, "null"]}
                  thread: {$ref: "#/components/schemas/Thread", description: Its values have no messages or pictures.}
                  checkpoint_id: {type: string}
                  usage: {type: object, description: "The tokens of all the messages, with their subagents'."}
        default: *error
  /api/threads/{thread_id}/branch:
    parameters: [*inThread]
    post:
      summary: Make another branch the thread's latest state
      description: The present one is kept. A tip that is not in the state's branches gives 409.
      requestBody: {content: {application/json: {schema: {type: object, required: [tip], properties: {tip: {type: string}}}}}}
      responses:
        "200": {description: The new checkpoint, content: {application/json: {schema: {type: object, required: [checkpoint_id]}}}}
        default: *error
  /api/threads/{thread_id}/history:
    parameters: [*inThread]
    post:
      summary: List a thread's states, newest first
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                limit: {type: integer, minimum: 1, maximum: 1000, default: 10}
                before: {type: [string, object], description: "A checkpoint's id, a checkpoint, or a config that names one."}
                metadata: {type: object}
      responses:
        "200": {description: The states, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/State"}}}}}
        default: *error
  /api/threads/{thread_id}/compact:
    parameters: [*inThread]
    post:
      summary: Summarise a thread's finished turns for the model
      description: The thread keeps every message. A thread with a run gives 409, and a model that fails 502.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                model_name: {type: string}
                agent_name: {type: string}
                force: {const: true}
      responses:
        "200":
          description: What was done
          content:
            application/json:
              schema:
                type: object
                properties:
                  thread_id: {type: string}
                  checkpoint_id: {type: string}
                  compacted: {type: boolean}
                  summary_updated: {type: boolean}
                  reason: {type: [string, "null"], description: Why nothing was compacted.}
                  removed_message_count: {type: integer, description: Messages that the model is no longer sent.}
                  preserved_message_count: {type: integer}
                  total_tokens: {type: integer, description: An estimate of the next request.}
                  context_window: {type: integer}
        default: *error

  /api/threads/{thread_id}/runs:
    parameters: [*inThread]
    get:
      summary: List a thread's runs, newest first
      parameters:
        - {name: limit, in: query, schema: {type: integer, default: 10}}
        - {name: offset, in: query, schema: {type: integer}}
        - {name: status, in: query, schema: {type: string}}
      responses:
        "200": {description: The runs, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Run"}}}}}
        default: *error
    post: &createRun
      summary: Start a run in the background
      requestBody: &runBody {content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}}
      responses:
        "200": &run {description: The run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: *error
  /api/threads/{thread_id}/runs/stream:
    parameters: [*inThread]
    post: &streamRun
      summary: Start a run and stream its events
      requestBody: *runBody
      responses:
        "200": &events {description: "metadata, the events of the modes asked for, perhaps error, then end; or a gap", content: {text/event-stream: {}}}
        default: *error
  /api/threads/{thread_id}/runs/wait:
    parameters: [*inThread]
    post: &waitRun
      summary: Start a run and wait for its result
      requestBody: *runBody
      responses:
        "200": &result
          description: The final values, or why the run failed
          content: {application/json: {schema: {oneOf: [{$ref: "#/components/schemas/Values"}, {required: [__error__]}]}}}
        default: *error
  /api/runs: {description: On a temporary thread., post: *createRun}
  /api/runs/stream: {description: On a temporary thread., post: *streamRun}
  /api/runs/wait: {description: On a temporary thread., post: *waitRun}
  /api/threads/{thread_id}/runs/{run_id}:
    parameters: [*inThread, &inRun {name: run_id, in: path, required: true, schema: {type: string}}]
    get:
      summary: Get a run
      responses: {"200": *run, default: *error}
    delete:
      summary: Delete the record of a run that has ended
      responses: {"204": {description: Deleted}, default: *error}
  /api/threads/{thread_id}/runs/{run_id}/cancel:
    parameters: [*inThread, *inRun]
    post:
      summary: Cancel a run; 409 if it has ended
      parameters:
        - {name: wait, in: query, schema: {type: boolean}}
        - &cancelAction {name: action, in: query, schema: {enum: [interrupt, rollback]}}
      responses: {"202": {description: It is stopping}, "204": {description: It has stopped}, default: *error}
  /api/threads/{thread_id}/runs/{run_id}/join:
    parameters: [*inThread, *inRun, &cancelOnDisconnect {name: cancel_on_disconnect, in: query, schema: {type: boolean}}]
    get:
      summary: Wait for a run's result
      responses: {"200": *result, default: *error}
  /api/threads/{thread_id}/runs/{run_id}/events:
    parameters:
      - *inThread
      - *inRun
      - {name: after, in: query, description: The last event's id., schema: {type: string}}
      - {name: stream_mode, in: query, description: Some of the run's own modes., schema: {type: array, items: {type: string}}}
    get:
      summary: Get the events that a run's stream would send now, without waiting
      responses:
        "200": {description: The events, content: {application/json: {schema: {type: array, items: {type: object, required: [id, event, data]}}}}}
        default: *error
  /api/threads/{thread_id}/runs/{run_id}/stream:
    parameters:
      - *inThread
      - *inRun
      - *cancelOnDisconnect
      - {name: stream_mode, in: query, description: Some of the run's own modes., schema: {type: array, items: {type: string}}}
      - {name: Last-Event-ID, in: header, schema: {type: string}}
    get:
      summary: Stream a run's held and future events
      responses: {"200": *events, default: *error}
    post:
      summary: Cancel a run if an action is given, and stream its events
      parameters: [*cancelAction]
      responses: {"200": *events, default: *error}

  /api/threads/{thread_id}/uploads:
    parameters: [*inThread]
    post:
      summary: Upload files, all or none; a name that is taken gets a number
      parameters:
        - {name: if_not_exists, in: query, description: "With create, a missing thread is made if a file is kept.", schema: {enum: [reject, create]}}
      requestBody:
        content: {multipart/form-data: {schema: {type: object, properties: {files: {type: array, items: {contentMediaType: application/octet-stream}}}}}}
      responses:
        "200":
          description: The files as saved
          content: {application/json: {schema: {$ref: "#/components/schemas/Uploads", required: [success, message, skipped_files]}}}
        default: *error
  /api/threads/{thread_id}/uploads/list:
    parameters: [*inThread]
    get:
      summary: List a thread's uploads
      responses:
        "200": {description: The files, content: {application/json: {schema: {$ref: "#/components/schemas/Uploads", required: [count]}}}}
        default: *error
  /api/threads/{thread_id}/uploads/{name}:
    parameters: [*inThread, *name]
    delete:
      summary: Delete an upload
      responses: {"200": *done, default: *error}
  /api/threads/{thread_id}/artifacts/{path}:
    parameters:
      - *inThread
      - *path
      - {name: download, in: query, schema: {type: boolean}}
      - {name: view, in: query, schema: {enum: [text, page]}}
      - {name: page, in: query, description: With view=page. The first is 1., schema: {type: integer}}
    get:
      summary: Download a file under mnt/user-data, or a preview of it
      description: >-
        view=text gives the text of a PDF or office file, as read_file does. view=page gives JSON with a picture
        of a PDF's page and the places of its text. Either is 422 if the file can't be read.
      responses: {"200": *file, "206": *file, "304": {description: Not modified}, default: *error}

  /api/models:
    get:
      summary: List the models; the first is the default
      responses:
        "200":
          description: The models
          content:
            application/json:
              schema: {type: object, required: [models, token_usage], properties: {models: {type: array, items: {$ref: "#/components/schemas/Model"}}}}
        default: *error
  /api/models/{name}:
    parameters: [*name]
    get:
      summary: Get a model
      responses: {"200": {description: The model, content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}, default: *error}
  /api/skills:
    get:
      summary: List the skills
      responses:
        "200":
          description: The skills
          content: {application/json: {schema: {type: object, required: [skills], properties: {skills: {type: array, items: {$ref: "#/components/schemas/Skill"}}}}}}
        default: *error
    post:
      summary: Upload a custom skill (administrators only)
      parameters: [{name: replace, in: query, description: Without it a name that is taken is 409., schema: {type: boolean}}]
      requestBody: {description: "A zip or .skill file, or a SKILL.md. At most 20 MiB.", content: {"*/*": {}}}
      responses:
        "201": {description: The skill, content: {application/json: {schema: {$ref: "#/components/schemas/Skill"}}}}
        default: *error
  /api/skills/custom/{name}:
    parameters: [*name]
    delete: {summary: Delete a custom skill's folder (administrators only), responses: {"200": *done, default: *error}}
  /api/skills/{name}:
    parameters: [*name]
    get:
      summary: Get a skill
      responses:
        "200": &skill {description: The skill, content: {application/json: {schema: {$ref: "#/components/schemas/Skill"}}}}
        default: *error
    put:
      summary: Switch a skill on or off for everyone (administrators only)
      requestBody: {content: {application/json: {schema: {type: object, required: [enabled], properties: {enabled: {type: boolean}}}}}}
      responses: {"200": *skill, default: *error}
  /mcp:
    post:
      summary: List and call the plugins' tools over MCP's Streamable HTTP transport, with no session
      description: A request that breaks the transport's rules is refused in the protocol's own form, not with the Error body.
      requestBody: {content: {application/json: {schema: {type: object, required: [jsonrpc]}}}}
      responses:
        "200": {description: The JSON-RPC response, content: {application/json: {schema: {type: object, required: [jsonrpc]}}}}
        "202": {description: A notification was accepted}
        default: *error
  /api/mcp/accounts:
    get:
      summary: List the MCP servers to which each user signs in, and how the caller stands with each
      responses: &mcpAccounts
        "200":
          description: The servers, by name
          content:
            application/json:
              schema:
                type: object
                required: [accounts]
                properties:
                  accounts:
                    type: array
                    items: {type: object, required: [name, host, state], properties: {name: {type: string}, host: {type: string}, state: {enum: [set, missing, reconnect, locked]}, new_scopes: {type: array, items: {type: string}}}}
        default: *error
  /api/mcp/accounts/{server}:
    parameters: [&mcpServer {name: server, in: path, required: true, schema: {type: string}}]
    post: {summary: Begin to sign the caller in to an MCP server, responses: *providerAddress}
    delete: {summary: Delete the caller's tokens for an MCP server, responses: *mcpAccounts}
  /api/mcp/callback/{server}: {parameters: [*mcpServer], get: *providerAnswer}
  /api/mcp/config:
    get:
      summary: Get the MCP servers, with secrets masked (administrators only)
      responses:
        "200": &mcp {description: The servers, content: {application/json: {schema: {$ref: "#/components/schemas/MCP"}}}}
        default: *error
    put:
      summary: Replace the MCP servers; a masked value keeps the old one (administrators only)
      requestBody: *mcp
      responses: {"200": *mcp, default: *error}
  /api/mcp/servers:
    parameters: [{name: name, in: query, required: true, description: The server's name., schema: {type: string}}]
    post:
      summary: Add one MCP server; 409 if the name is taken (administrators only)
      requestBody: {description: One value of mcp_servers., content: {application/json: {schema: {type: object}}}}
      responses: {"200": *mcp, default: *error}
    patch:
      summary: Change only the keys, variables and headers that are given; null removes one (administrators only)
      requestBody: {description: A JSON merge patch., content: {application/json: {schema: {type: object}}}}
      responses: {"200": *mcp, default: *error}
    delete: {summary: Remove one MCP server (administrators only), responses: {"200": *mcp, default: *error}}
  /api/mcp/status:
    get:
      summary: Say how this gateway's connection to each MCP server that is on stands (administrators only)
      responses:
        "200":
          description: The servers, by name
          content:
            application/json:
              schema:
                type: object
                required: [mcp_servers]
                properties:
                  mcp_servers:
                    type: object
                    additionalProperties:
                      type: object
                      required: [state, error, tools, warnings]
                      properties:
                        state: {enum: [connecting, connected, sign_in, failed]}
                        error: {type: string}
                        tools: {type: array, items: {type: object, required: [name, description]}}
                        warnings: {type: array, items: {type: string}}
        default: *error

  /api/agents:
    get:
      summary: List the caller's own named agents, and those that the operator shares
      responses:
        "200":
          description: The agents, by name
          content: {application/json: {schema: {type: object, required: [agents], properties: {agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}}}}}
        default: *error
    post:
      summary: Make an agent of the caller's own; 409 if the name is taken
      requestBody: &namedAgent {description: The agent, content: {application/json: {schema: {$ref: "#/components/schemas/Agent"}}}}
      responses: {"201": *namedAgent, default: *error}
  /api/agents/check:
    get:
      summary: Say whether a new agent could have a name
      parameters: [{name: name, in: query, required: true, schema: {type: string}}]
      responses:
        "200": {description: The name in lower case, content: {application/json: {schema: {type: object, required: [name, available]}}}}
        default: *error
  /api/agents/{name}:
    parameters: [*name]
    get: {summary: Get an agent, responses: {"200": *namedAgent, default: *error}}
    put:
      summary: Change the fields that are given, other than name; 409 for a shared agent
      requestBody: *namedAgent
      responses: {"200": *namedAgent, default: *error}
    delete: {summary: Delete an agent and its memory, responses: {"204": {description: It is deleted}, default: *error}}
  /api/tool-groups:
    get:
      summary: List the groups of tools to which an agent can be limited
      responses:
        "200": {description: The groups, content: {application/json: {schema: {type: object, required: [tool_groups]}}}}
        default: *error

  /api/memory:
    parameters: [&agentName {name: agent_name, in: query, description: A named agent's memory in place of the lead agent's., schema: {type: string}}]
    get: &getMemory
      summary: Get the caller's memory
      responses: &memoryResponses
        "200": &memory {description: The whole document, content: {application/json: {schema: {$ref: "#/components/schemas/Memory"}}}}
        default: *error
    delete: {summary: Clear the caller's memory, description: "With no agent_name, that of every agent.", responses: *memoryResponses}
  /api/memory/health:
    parameters: [*agentName]
    get:
      summary: Say whether the caller's memory is learning
      responses:
        "200":
          description: How it stands
          content:
            application/json:
              schema:
                type: object
                required: [learning, recalled, waiting]
                properties:
                  learning: {enum: ["on", "off", no_model, scripted, failing]}
                  recalled: {type: boolean, description: Whether the agent is shown the memory.}
                  waiting: {type: integer, description: The turns that have yet to be read.}
        default: *error
  /api/memory/export: {parameters: [*agentName], get: *getMemory}
  /api/memory/reload: {parameters: [*agentName], post: *getMemory}
  /api/memory/import:
    parameters: [*agentName]
    post: {summary: Replace the caller's memory, requestBody: *memory, responses: *memoryResponses}
  /api/memory/facts:
    parameters: [*agentName]
    post:
      summary: Add a fact
      requestBody: &fact {content: {application/json: {schema: {$ref: "#/components/schemas/Fact"}}}}
      responses: *memoryResponses
  /api/memory/facts/{fact_id}:
    parameters: [*agentName, {name: fact_id, in: path, required: true, schema: {type: string}}]
    patch: {summary: Change a fact, requestBody: *fact, responses: *memoryResponses}
    delete: {summary: Delete a fact, responses: *memoryResponses}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    apiKey: {type: apiKey, in: header, name: X-Api-Key, description: The same token.}
    session: {type: apiKey, in: cookie, name: access_token, description: "Except on GET, X-CSRF-Token must equal the cookie csrf_token."}
  responses:
    Error:
      description: The request was refused, or failed
      content:
        application/json:
          schema:
            type: object
            required: [detail]
            properties:
              detail: {oneOf: [{type: string}, {type: object, required: [code, message]}]}
              code: {type: string, description: "Names the cause, where a person could meet it. A release may add codes or make one more exact."}
              values: {type: object, x-internal: true, description: The parts of the message that vary.}
  schemas:
    NewAccount:
      type: object
      required: [email, password]
      properties: {email: {type: string}, password: {type: string, minLength: 8, maxLength: 1024}}
    Account:
      type: object
      required: [id, email, system_role, needs_setup]
      properties: {id: {type: string}, email: {type: string}, system_role: {enum: [admin, user]}, needs_setup: {type: boolean}}
    Link:
      type: object
      required: [id, kind, email, admin, expires_at]
      properties: {kind: {enum: [invite, reset]}, expires_at: {type: string, format: date-time}}
    Token:
      type: object
      required: [id, name, created_at]
      properties: {id: {type: string}, name: {type: string}, created_at: {type: string, format: date-time}, expires_at: {type: string, format: date-time}, plugins: {type: array, items: {type: string}}}
    Plugin:
      type: object
      required: [namespace, title, description, viewer_id, module, entry, transport, settings, backend_actions, version, permissions, tools, frame]
      properties:
        module: {type: [string, "null"]}
        entry: {type: [string, "null"]}
        transport: {enum: [inline-v1, assets-v1, null]}
        settings: {type: object, required: [enabled]}
        backend_actions: {type: array, items: {type: string}}
        permissions: {type: object, description: What the plugin has both asked for and been granted.}
        tools: {type: object, description: The declared name of each tool by the name that the model sees.}
        frame: {type: [object, "null"], required: [document, entry], x-internal: true, description: The paths of an isolated module. Null for a trusted one.}
    PluginCard:
      type: object
      required: ["on", hooks_required, settings, jobs, finished, webhooks, model]
      properties:
        settings: {type: array, items: {type: object, required: [key, title, description, kind, value, default]}}
        jobs: &jobs {type: array, items: {type: object, required: [key, handler]}}
        finished: *jobs
        webhooks: {type: array, items: {type: object, required: [name, url, signed]}}
        model: {type: [object, "null"], required: [name, used, budget]}
    PluginTool:
      type: object
      required: [name, model_name, description, input_schema, needs_approval]
    Assistant:
      type: object
      required: [assistant_id, graph_id, name, config, metadata, description, created_at, updated_at, version]
    ThreadFilter:
      type: object
      properties:
        ids: {type: array, items: {type: string}}
        status: &threadStatus {enum: [idle, busy, interrupted, error]}
        metadata: {type: object}
        values: {type: object, properties: {title: {type: string}}, additionalProperties: false}
    Thread:
      type: object
      required: [thread_id, status, created_at, updated_at, metadata, values, interrupts]
      properties:
        thread_id: *threadID
        status: *threadStatus
        awaits_answer: {type: boolean, description: The last turn ended with a question from ask_clarification.}
        metadata: {type: object}
        values: {type: object}
        interrupts: {type: object, additionalProperties: &interrupts {type: array, items: {type: object, required: [id, value]}}}
    Message:
      type: object
      required: [type, id, content, additional_kwargs, response_metadata]
      properties:
        type: {enum: [human, ai, tool, system]}
        content: {type: [string, array]}
        tool_calls: {type: array, items: {type: object, required: [name, args, id]}}
        tool_call_id: {type: string}
        status: {enum: [success, error]}
    Values:
      type: object
      required: [messages, artifacts]
      properties:
        messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
        title: {type: string}
        artifacts: {type: array, items: {type: string}}
        __interrupt__: *interrupts
    State:
      type: object
      required: [values, next, tasks, metadata, checkpoint, parent_checkpoint, checkpoint_id, parent_checkpoint_id, created_at]
      properties:
        values: {$ref: "#/components/schemas/Values"}
        next: {type: array, items: {type: string}}
        tasks: {type: array, items: {type: object, required: [id, name, interrupts], properties: {interrupts: *interrupts}}}
        checkpoint: {type: object, required: [thread_id, checkpoint_ns], properties: {checkpoint_id: {type: string}}}
    RunOptions:
      type: object
      properties:
        model_name: {type: string}
        thinking_enabled: {type: boolean, default: true}
        reasoning_effort: {type: string}
        is_plan_mode: {type: boolean}
        subagent_enabled: {type: boolean}
        max_concurrent_subagents: {type: integer, default: 3}
        agent_name: {type: string}
    RunRequest:
      type: object
      properties:
        assistant_id: {type: string, default: lead_agent, description: Or the name of a named agent.}
        input: {type: [object, "null"], properties: {messages: {type: [array, object, string]}}}
        command: {type: object, properties: {resume: {}, update: {type: object}}}
        checkpoint_id: {type: string}
        checkpoint: {type: object}
        context: {$ref: "#/components/schemas/RunOptions"}
        config:
          type: object
          properties:
            recursion_limit: {type: integer, default: 100}
            configurable:
              $ref: "#/components/schemas/RunOptions"
              properties:
                replace_message_id: {type: string, description: Begins a new branch in this message's place.}
                if_checkpoint_id: {type: string, description: Gives 409 unless this is the latest checkpoint.}
        metadata: {type: object}
        stream_mode:
          default: [values]
          oneOf: [&mode {enum: [values, messages-tuple, messages, tools, updates, custom, checkpoints, tasks, debug, lifecycle]}, {type: array, items: *mode}]
        stream_resumable: {type: boolean, description: Makes continue the default of on_disconnect.}
        multitask_strategy: &strategy {enum: [reject, interrupt, rollback]}
        on_disconnect: {enum: [cancel, continue]}
        on_completion: {enum: [delete, keep], description: For a temporary thread.}
        if_not_exists: {enum: [reject, create]}
    Run:
      type: object
      required: [run_id, thread_id, assistant_id, status, metadata, kwargs, multitask_strategy, created_at, updated_at]
      properties:
        status: {enum: [running, success, error, timeout, interrupted]}
        metadata: {type: object}
        multitask_strategy: *strategy
    Uploads:
      type: object
      required: [files]
      properties: {files: {type: array, items: {type: object, required: [filename, size, path, virtual_path, artifact_url]}}}
    Model:
      type: object
      required: [name, model, display_name, description, supports_thinking, supports_reasoning_effort, supports_vision]
    Agent:
      type: object
      properties:
        name: {type: string, pattern: "^[A-Za-z0-9-]{1,64}$"}
        display_name: {type: [string, "null"]}
        description: {type: string}
        model: {type: [string, "null"]}
        tool_groups: {type: [array, "null"], items: {type: string}, description: null sets no limit.}
        skills: {type: [array, "null"], items: {type: string}, description: null sets no limit.}
        soul: {type: string, description: Its instructions.}
        editable: {type: boolean, readOnly: true, description: False for an agent that the operator shares.}
    Skill:
      type: object
      required: [name, description, license, category, enabled, editable]
    MCP:
      type: object
      required: [mcp_servers]
      properties: {mcp_servers: {type: object, additionalProperties: {type: object, properties: {type: {enum: [stdio, sse, http]}}}}}
    Fact:
      type: object
      properties: {content: {type: string}, category: {type: string, default: context}, confidence: {type: number, minimum: 0, maximum: 1, default: 0.5}}
    Memory:
      type: object
      required: [version, lastUpdated, user, history, facts]
      properties: {facts: {type: array, items: {$ref: "#/components/schemas/Fact", required: [id, content, category, confidence, createdAt, source]}}}
