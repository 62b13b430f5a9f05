package main

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// jobOperation has its times in seconds, since 1970 or from now.
type jobOperation struct {
	Do      string          `json:"do"`
	Key     string          `json:"key,omitempty"`
	Title   string          `json:"title,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
	At      int64           `json:"at,omitempty"`
	After   int64           `json:"after,omitempty"`
	Cron    string          `json:"cron,omitempty"`
	Zone    string          `json:"zone,omitempty"`
}

func jobs(c *pdk.Call, op jobOperation) (any, error) {
	switch op.Do {
	case "cancel":
		return orFault(nil, c.CancelJob(op.Key))
	case "list":
		all, err := c.Jobs()
		listed := []any{}
		for _, job := range all {
			listed = append(listed, shown(job))
		}
		return orFault(listed, err)
	}
	s := pdk.Schedule{Handler: "tick", Key: op.Key, Title: op.Title, After: time.Duration(op.After) * time.Second, Cron: op.Cron, Zone: op.Zone}
	if op.Payload != nil {
		s.Payload = op.Payload
	}
	if op.At != 0 {
		s.At = time.Unix(op.At, 0)
	}
	job, err := c.Schedule(s)
	if op.Do == "abandon" {
		return nil, errors.New("failed on purpose")
	}
	return orFault(shown(job), err)
}

func shown(job pdk.ScheduledJob) map[string]any {
	var last any
	if job.Last != nil {
		last = []any{job.Last.At.Unix(), job.Last.OK, job.Last.Text}
	}
	return map[string]any{
		"key": job.Key, "handler": job.Handler, "title": job.Title, "payload": job.Payload, "cron": job.Cron, "zone": job.Zone,
		"due": job.Due.Unix(), "paused": job.Paused, "failures": job.Failures, "last": last,
	}
}

type errand struct {
	Say string `json:"say"`
	// Refuse is how many attempts fail.
	Refuse int `json:"refuse"`
}

// tick stores what it knows under "tick", before any refusal.
func tick(c *pdk.Call, in errand) (string, error) {
	a := c.Attempt()
	var attempt any
	if a.Number > 0 {
		attempt = []any{a.Key, a.Due.Unix(), a.Number}
	}
	err := c.Storage().Put("tick", map[string]any{"attempt": attempt, "now": time.Now().Unix(), "user": c.Principal().UserID})
	if err == nil && a.Number > 0 && a.Number <= in.Refuse {
		err = pdk.Refuse("not yet")
	}
	return in.Say, err
}

type urlOperation struct {
	Handler string `json:"handler"`
	Revoke  bool   `json:"revoke,omitempty"`
}

func url(c *pdk.Call, op urlOperation) (any, error) {
	if op.Revoke {
		return orFault(nil, c.RevokeWebhook(op.Handler))
	}
	return orFault(c.WebhookURL(op.Handler))
}

// receive answers as the body says, or else describes the request.
func receive(c *pdk.Call, r pdk.WebhookRequest) (pdk.WebhookAnswer, error) {
	switch string(r.Body) {
	case "nothing":
		return pdk.WebhookAnswer{}, nil
	case "teapot":
		return pdk.WebhookAnswer{Status: 418, Text: "茶"}, nil
	}
	return pdk.WebhookAnswer{JSON: map[string]any{
		"user": c.Principal().UserID, "method": r.Method, "q": append([]string{}, r.Query["q"]...), "tag": r.Header.Get("X-Tag"), "hex": hex.EncodeToString(r.Body),
	}}, nil
}

// migrate moves the value of "old" to "new", with the versions.
func migrate(c *pdk.Call, from, to int) error {
	var old any
	if _, err := c.Storage().Get("old", &old); err != nil {
		return err
	}
	if old == "damaged" {
		return errors.New("failed on purpose")
	}
	return errors.Join(c.Storage().Delete("old"), c.Storage().Put("new", []any{old, from, to}))
}
