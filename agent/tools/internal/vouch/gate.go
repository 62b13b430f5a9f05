package vouch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
)

// Gate stands before web_fetch.
type Gate struct {
	// Trusted are the operator's hosts that never ask, as in hostfuncs.Grant. "*" is every host.
	Trusted []string
	// Direct says that the page's own host is asked for it, and so its redirects can be checked.
	Direct bool
}

// question has the form of a guardrail's, so that any client that can show those can show this.
type question struct {
	Type string        `json:"type"`
	Tool string        `json:"tool"`
	Args wire.WebFetch `json:"args"`
	// Host is what the answer hostAnswer allows for the rest of the thread.
	Host string `json:"host"`
}

const hostAnswer = `"host"`

// questionID is also that of a guardrail's question, so a call that was just approved there is not asked about again.
func questionID(callID string) string { return "approve-" + callID }

// Admit returns the context in which a call may fetch an address, which the model wrote as written.
// The error matches agent.ErrSuspended if the user must be asked, and is otherwise for the model.
func (g Gate) Admit(ctx context.Context, call agent.Call, written string, a Address) (context.Context, error) {
	run := call.Run
	// An answer comes first: a no holds even if the address has been vouched for since.
	answer, waiting := run.Suspend(questionID(call.ID), question{"tool_approval", call.Name, wire.WebFetch{URL: visible(written)}, a.Host})
	switch state := run.Root().State(); {
	case waiting == nil:
		return ctx, obey(ctx, call, a, string(answer))
	case vouched(state, a):
		return ctx, nil
	case g.allowsHost(state, a) || hostApprovedBeside(call, a):
		return g.keepingToHost(ctx, state, a), nil
	case run.CanWait():
		return nil, waiting
	}
	run.Logger().WarnContext(ctx, "an address needed approval, and the run could not wait", "audit", "denial", "tool", call.Name)
	return nil, errors.New("this address needs the user's approval, because neither they, a search result nor a fetched page gave it word for word, " +
		"and this run can't wait for a person. Use an address that one of those gave, or tell the user: they can send it in a message, " +
		"or the operator can add its host to web_fetch's trusted_hosts")
}

func obey(ctx context.Context, call agent.Call, a Address, answer string) error {
	switch answer {
	case hostAnswer:
		return call.Run.Root().Update(agent.Update{Fields: []agent.FieldUpdate{approvedHosts.Set([]string{a.Host})}})
	case `true`, `"yes"`, `"approve"`:
		return record(call.Run, slices.Values([]Address{a}))
	}
	call.Run.Logger().WarnContext(ctx, "a person refused a tool call", "audit", "denial", "tool", call.Name)
	return fmt.Errorf("the user did not approve this address. Their answer: %.2000s", answer)
}

func (g Gate) allowsHost(state agent.State, a Address) bool {
	if approved, _ := approvedHosts.Get(state); slices.Contains(g.Trusted, "*") || slices.Contains(approved, a.Host) {
		return true
	}
	u, err := url.Parse(a.URL)
	if err != nil || strings.Contains(a.Host, "*") {
		return false
	}
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	asked := hostfuncs.Permissions{HTTP: []string{net.JoinHostPort(u.Hostname(), port)}}
	return len(hostfuncs.Grant{HTTP: g.Trusted}.Allowed(asked).HTTP) > 0
}

// hostApprovedBeside reports whether the user has just allowed the host in answer to another call
// of the same reply. The calls run concurrently, so that one may not have recorded it yet.
func hostApprovedBeside(call agent.Call, a Address) bool {
	return slices.ContainsFunc(call.Batch, func(other agent.ToolCall) bool {
		var args wire.WebFetch
		if other.Name != call.Name || json.Unmarshal(other.Args, &args) != nil {
			return false
		}
		if b, ok := Parse(args.URL); !ok || b.Host != a.Host {
			return false
		}
		answer, _ := call.Run.Suspend(questionID(other.ID), nil) // a question whose error is dropped is never asked
		return string(answer) == hostAnswer
	})
}

// keepingToHost is for an address that passed by its host alone. Nobody has seen the rest of it,
// which an open redirect there would hand to any other host.
func (g Gate) keepingToHost(ctx context.Context, state agent.State, from Address) context.Context {
	if !g.Direct {
		return ctx
	}
	return internalapi.WithRedirectRule(ctx, func(target *url.URL) bool {
		to, ok := Parse(target.String())
		sameSite := strings.TrimPrefix(to.Host, "www.") == strings.TrimPrefix(from.Host, "www.")
		return ok && (sameSite || g.allowsHost(state, to) || vouched(state, to))
	})
}
