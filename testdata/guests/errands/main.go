// Errands is a test guest for jobs, webhooks, conversations and migrations. Its action, its job, its
// webhooks and its migration all carry out an errand, which is a list of things to do.
package main

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// errand is done in the order of its fields.
type errand struct {
	Log      string     `json:"log,omitempty"`
	SleepMS  int        `json:"sleep_ms,omitempty"`
	Count    string     `json:"count,omitempty"` // adds one to this key in storage
	File     string     `json:"file,omitempty"`  // is added to /data/file
	Schedule []schedule `json:"schedule,omitempty"`
	// Again is a number of jobs to schedule now, each under a new key, with this same errand.
	Again  int              `json:"again,omitempty"`
	Cancel string           `json:"cancel,omitempty"`
	Revoke string           `json:"revoke,omitempty"`
	Runs   []pdk.RunRequest `json:"runs,omitempty"`
	Refuse string           `json:"refuse,omitempty"`
	Fail   bool             `json:"fail,omitempty"`
}

type schedule struct {
	Handler string          `json:"handler,omitempty"`
	Key     string          `json:"key,omitempty"`
	At      time.Time       `json:"at,omitzero"`
	AfterMS int64           `json:"after_ms,omitempty"`
	Cron    string          `json:"cron,omitempty"`
	Zone    string          `json:"zone,omitempty"`
	Do      json.RawMessage `json:"do,omitempty"`
}

// do gives the runs that it started.
func do(c *pdk.Call, e errand) (runs []pdk.Run, err error) {
	try := func(_ any, failure error) { err = errors.Join(err, failure) }
	if e.Log != "" {
		c.Logf(pdk.Info, "%s", e.Log)
	}
	time.Sleep(time.Duration(e.SleepMS) * time.Millisecond)
	count := 0
	if e.Count != "" {
		try(c.Storage().Get(e.Count, &count))
		try(nil, c.Storage().Put(e.Count, count+1))
	}
	if e.File != "" {
		old, _ := os.ReadFile("/data/file")
		try(nil, os.WriteFile("/data/file", append(old, e.File...), 0o600))
	}
	for _, s := range e.Schedule {
		if s.Handler == "" {
			s.Handler = "do"
		}
		try(c.Schedule(pdk.Schedule{
			Handler: s.Handler, Key: s.Key, At: s.At, After: time.Duration(s.AfterMS) * time.Millisecond, Cron: s.Cron, Zone: s.Zone, Payload: s.Do,
		}))
	}
	for i := range e.Again {
		_, _ = c.Schedule(pdk.Schedule{Handler: "do", Key: strconv.Itoa(count) + "." + strconv.Itoa(i), Payload: e}) // It goes on past the limit.
	}
	if e.Cancel != "" {
		try(nil, c.CancelJob(e.Cancel))
	}
	if e.Revoke != "" {
		try(nil, c.RevokeWebhook(e.Revoke))
	}
	for _, request := range e.Runs {
		run, failure := c.StartRun(request)
		runs, err = append(runs, run), errors.Join(err, failure)
	}
	switch {
	case err != nil:
		return nil, pdk.Refuse("%v", err)
	case e.Refuse != "":
		return nil, pdk.Refuse("%s", e.Refuse)
	case e.Fail:
		return nil, errors.New("a private failure")
	}
	return runs, nil
}

type question struct {
	What   string `json:"what"`
	Name   string `json:"name,omitempty"`
	Thread string `json:"thread,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

func look(c *pdk.Call, q question) (seen any, err error) {
	var content []byte
	switch q.What {
	case "counts":
		counts := map[string]json.RawMessage{}
		for entry, failure := range c.Storage().Scan("", "") {
			counts[entry.Key], err = json.RawMessage(entry.Value), failure
		}
		seen = counts
	case "data":
		content, err = os.ReadFile("/data/file")
		seen = string(content)
	case "jobs":
		seen, err = c.Jobs()
	case "url":
		seen, err = c.WebhookURL(q.Name)
	case "settings":
		seen = []any{c.Settings().String("repo"), c.Settings().Int("pages")}
	case "threads":
		seen, err = c.Threads(q.Limit, q.Offset)
	case "thread":
		seen, err = c.Thread(q.Thread, q.Limit, q.Name)
	case "file":
		content, err = c.ThreadFile(q.Thread, q.Name)
		seen = string(content)
	case "run":
		seen, err = c.Run(q.Thread, q.Name)
	}
	if err != nil {
		return nil, pdk.Refuse("%v", err)
	}
	return seen, nil
}

// webhook does the errand in the query's "do". It gives the query's "answer", or else the request.
func webhook(c *pdk.Call, r pdk.WebhookRequest) (answer pdk.WebhookAnswer, err error) {
	var e errand
	for _, text := range r.Query["do"] {
		if err := json.Unmarshal([]byte(text), &e); err != nil {
			return answer, err
		}
	}
	if _, err := do(c, e); err != nil {
		return answer, err
	}
	if text := r.Query["answer"]; text != nil {
		return answer, json.Unmarshal([]byte(text[0]), &answer)
	}
	answer.JSON = map[string]any{
		"method": r.Method, "query": r.Query, "headers": r.Header, "size": len(r.Body), "start": r.Body[:min(len(r.Body), 30)], "user": c.Principal().UserID,
	}
	return answer, nil
}

func install(p *pdk.Plugin, text json.RawMessage) error {
	var config struct {
		Version     string  `json:"version"`
		DataVersion int     `json:"data_version"`
		Migration   errand  `json:"migration"`
		AfterRun    *errand `json:"after_run"`
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return err
	}
	p.Version, p.DataVersion = config.Version, config.DataVersion
	if p.DataVersion > 1 {
		p.Handlers = append(p.Handlers, pdk.Migrate(func(c *pdk.Call, from, to int) error {
			config.Migration.Count = "migrated " + strconv.Itoa(from) + " to " + strconv.Itoa(to)
			_, err := do(c, config.Migration)
			return err
		}))
	}
	if config.AfterRun != nil {
		p.Permissions.Hooks = []string{"after_run"}
		p.Handlers = append(p.Handlers, pdk.AfterRun("after", func(c *pdk.Call, _ pdk.FinishedRun) error {
			_, err := do(c, *config.AfterRun)
			return err
		}))
	}
	return nil
}

func init() {
	pdk.Register(pdk.Plugin{
		Namespace: "test.errands", Title: "Errands", Enabled: true, Install: install,
		Fields: []pdk.Field{
			{Key: "repo", Title: "Repository", Default: "", MaxLength: 10, Scope: "user"},
			{Key: "pages", Title: "Pages", Default: 1, Scope: "user"},
			{Key: "site", Title: "Site", Default: ""},
		},
		Permissions: pdk.Permissions{
			Jobs: true, Webhooks: true, Threads: "run", Secrets: []string{"shared"}, UserSecrets: map[string]pdk.UserSecret{"own": {Title: "Own"}},
		},
		Handlers: []pdk.Handler{
			pdk.Action("do", do), pdk.Action("look", look), pdk.Job("do", do), pdk.Webhook("open", webhook),
			pdk.Webhook("shared", webhook).WithVerify(pdk.Verify{Secret: "shared", Header: "X-Hub-Signature-256", Prefix: "sha256="}),
			pdk.Webhook("own", webhook).WithVerify(pdk.Verify{Secret: "own", Header: "X-Signature", Algorithm: "sha1", Encoding: "base64"}),
		},
	})
}

func main() {}
