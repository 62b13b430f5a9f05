//go:build !wasip1

package pdktest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Now is the time by the host's clock, by which jobs are due. A handler's own time.Now doesn't follow it.
func (h *Host) Now() time.Time { return h.server.Now() }

// Attempt is one try at a job.
type Attempt struct {
	UserID, Key, Handler string
	pdk.JobResult
	// Err is the handler's error, if it failed.
	Err error
}

// Wait moves the host's clock on, and runs each job and starts each run as it falls due. Nothing
// runs in the background otherwise, so use Wait(0) for what is due at once. The error joins those of the attempts.
func (h *Host) Wait(d time.Duration) ([]Attempt, error) {
	tried, err := h.server.Wait(context.Background(), h.plugin, h.Now().Add(d))
	var attempts []Attempt
	for _, a := range tried {
		attempts = append(attempts, Attempt{a.User, a.Key, a.Handler, pdk.JobResult(a.JobResult), a.Err})
		if a.Err != nil {
			err = errors.Join(err, fmt.Errorf("the job %s: %w", a.Key, a.Err))
		}
	}
	return attempts, err
}

// runDue migrates first, since that may change or cancel the job.
func (h *Host) runDue(ctx context.Context, userID, key string) error {
	migration := h.migrate(userID)
	return h.funcs.Records(userID).Run(ctx, key, func(job *hostfuncs.Job, depth int) error {
		err := migration
		if err == nil {
			call := hostfuncs.Call{Kind: string(bundle.Job), Name: job.Handler, Principal: identity.Principal{UserID: userID}, Depth: depth, Job: job}
			_, err = h.run(call, job.Payload)
		}
		if err != nil {
			return &hostfuncs.JobFailure{Text: Refusal(err), Err: err}
		}
		return nil
	})
}

// Job calls a job's handler by itself, as Action calls an action. Use [Host.Wait] to run one that is scheduled.
func (c Caller) Job(name string, payload, output any) error {
	return c.call(bundle.Job, name, payload, output)
}

// Jobs lists the user's waiting jobs, in order of key.
func (c Caller) Jobs() []pdk.ScheduledJob {
	waiting, _, err := c.records().Jobs(context.Background())
	if err != nil {
		panic(err) // The store is in memory.
	}
	return convert[[]pdk.ScheduledJob](waiting)
}

// convert gives a value as the type that has the same JSON on the other side of the ABI.
func convert[T any](value any) (converted T) {
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &converted)
	}
	if err != nil {
		panic(err)
	}
	return converted
}

// Webhook sends a request to the user's webhook. If that verifies a signature, signingKey is the one that the
// sender has, or "" to send none, and a wrong one is answered with 403. The answer's JSON is a json.RawMessage.
func (c Caller) Webhook(name string, request pdk.WebhookRequest, signingKey string) (pdk.WebhookAnswer, error) {
	handler, err := c.host.handler(bundle.Webhook, name)
	sent := standin.Request{Method: request.Method, Query: request.Query, Header: map[string][]string(request.Header), Body: request.Body}
	if err == nil && signingKey != "" {
		sent, err = sent.Signed(handler, signingKey)
	}
	if err != nil {
		return pdk.WebhookAnswer{}, err
	}
	got, err := c.host.server.Deliver(c.host.plugin, c.UserID, handler, sent, func(input []byte) ([]byte, error) { return c.send(handler, input) })
	answer := pdk.WebhookAnswer{Status: got.Status}
	if got.JSON != nil {
		answer.JSON = got.JSON
	} else if got.Text != nil {
		answer.Text = *got.Text
	}
	return answer, err
}

// Migrate gives the user their data as version from left it, and migrates that. It must come before their first
// call. A key that begins with /data/ is a file there. A []byte is stored as it is, and any other value as JSON.
func (c Caller) Migrate(from int, stored map[string]any) (err error) {
	encoded := map[string][]byte{}
	for key, value := range stored {
		if raw, isBytes := value.([]byte); isBytes {
			encoded[key] = raw
		} else if encoded[key], err = json.Marshal(value); err != nil {
			return err
		}
	}
	if err := standin.Seed(context.Background(), c.host.store, c.host.plugin, c.UserID, from, encoded); err != nil {
		return err
	}
	return c.host.migrate(c.UserID)
}

func (h *Host) migrate(userID string) error {
	if needed, err := h.funcs.Records(userID).NeedMigration(context.Background()); err != nil || !needed {
		return err
	}
	call := hostfuncs.Call{Kind: string(bundle.Migrate), Name: string(bundle.Migrate), Principal: identity.Principal{UserID: userID}}
	if _, err := h.run(call, nil); err != nil {
		return fmt.Errorf("migrating the user's data to version %d: %w", h.plugin.DataVersion, err)
	}
	return nil
}
