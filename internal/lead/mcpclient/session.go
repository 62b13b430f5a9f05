package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/buildinfo"
)

// answerTimeout bounds connecting and listing. A package runner may first have to download the server.
const answerTimeout = 2 * time.Minute

// session is one connection to a server.
type session struct {
	*mcp.ClientSession
	// alive ends with the connection, and its cause says why.
	alive   context.Context
	end     context.CancelCauseFunc
	process *process // nil unless stdio
}

func (s *server) connect() (*session, error) {
	c := new(session)
	c.alive, c.end = context.WithCancelCause(s.life)
	var transport mcp.Transport
	switch s.config.Type {
	case "stdio":
		c.process = newProcess(s.config, s.pool.options.Dir)
		transport = c.process
	case "sse":
		transport = &mcp.SSEClientTransport{Endpoint: s.config.URL, HTTPClient: s.httpClient()}
	default:
		transport = &mcp.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: s.httpClient(), MaxRetries: 2}
	}
	client := mcp.NewClient(identity(), &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{}, // no roots, sampling or elicitation
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { signal(s.stale) },
	})
	// The SSE transport's stream lasts only as long as this context, so it can't have a deadline.
	defer time.AfterFunc(answerTimeout, func() { c.end(fmt.Errorf("no answer in %s", answerTimeout)) }).Stop()
	var err error
	if c.ClientSession, err = client.Connect(c.alive, transport, nil); err != nil {
		return nil, c.close(cmp.Or(context.Cause(c.alive), err))
	}
	go func() { c.end(cmp.Or(c.Wait(), errors.New("it closed the connection"))) }()
	return c, nil
}

// close ends the session for a reason, and returns that with the server's last words.
func (c *session) close(reason error) error {
	c.end(reason) // first, because Close waits for the calls under way
	if c.ClientSession != nil {
		_ = c.Close() // the reason says more
	}
	if c.process == nil {
		return reason
	}
	c.process.endChildren()
	if said := c.process.noise.String(); said != "" {
		reason = fmt.Errorf("%w; besides messages, its standard output has: %s", reason, said)
	}
	if said := c.process.stderr.String(); said != "" {
		return fmt.Errorf("%w; its standard error ends: %s", reason, said)
	}
	return reason
}

func identity() *mcp.Implementation {
	return &mcp.Implementation{Name: "deerflow", Version: buildinfo.Version()}
}

// redact masks the server's secrets in text.
func (s *server) redact(text string) string {
	const shortest = 6 // the likes of DEBUG=1 are no secrets, and would match everywhere
	for _, secret := range slices.SortedFunc(slices.Values(s.config.Secrets), func(a, b string) int { return len(b) - len(a) }) {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, extensions.Mask)
		}
	}
	return s.redactToken(text)
}
