package curl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
	"github.com/deerflow-wasm/deerflow/pdk"
)

// failure is one of curl's errors, or none if its code is 0.
type failure struct {
	code int
	text string
	// isOurs marks a refusal of the sandbox's, which no other attempt would get past.
	isOurs bool
}

// follow makes one attempt, through the redirects if there is -L.
func (t *transfer) follow(target *url.URL) failure {
	request, began := t.request, time.Now()
	request.Header = maps.Clone(request.Header)
	if password, _ := target.User.Password(); target.User != nil && request.Header["Authorization"] == nil {
		request.Header["Authorization"] = basic(target.User.Username() + ":" + password)
	}
	limit := 50
	if t.o.Get("max-redirs", "") != "-1" {
		limit = t.o.Count("max-redirs", limit)
	}
	for t.hops = nil; ; {
		anonymous := *target
		anonymous.User = nil
		t.url, t.method, request.URL = &anonymous, request.Method, anonymous.String()
		// The host blanks a secret out of a Location, so only it can follow a redirect that may repeat the query.
		request.NoRedirect = !t.o.Has("L") || !placeholder.MatchString(target.RawQuery)
		response, f := t.send(request, began)
		if f.code != 0 {
			return f
		}
		t.hops = append(t.hops, response)
		next := t.redirect()
		if next == nil || !t.o.Has("L") {
			return failure{}
		}
		if len(t.hops) > limit {
			return failure{code: 47, text: fmt.Sprintf("Maximum (%d) redirects followed", limit)}
		}
		if next.Scheme != target.Scheme || next.Host != target.Host {
			maps.DeleteFunc(request.Header, func(name string, values []string) bool {
				return name == "Authorization" || name == "Cookie" || slices.ContainsFunc(values, placeholder.MatchString)
			})
		}
		if status := response.Status; status == 303 && !t.o.Has("I") || status < 303 && request.Body != nil && !t.o.Has("T") {
			request.Method, request.Body = t.o.Get("X", "GET"), nil
			delete(request.Header, "Content-Type")
		}
		target = next
	}
}

// redirect gives where the last response leads, or nil.
func (t *transfer) redirect() *url.URL {
	response := t.last()
	if location := response.Header.Get("Location"); response.Status/100 == 3 && location != "" {
		next, _ := t.url.Parse(strings.ReplaceAll(location, " ", "%20")) // A malformed one leads nowhere.
		return next
	}
	return nil
}

// send gives the request what is left of -m and of any timeout command. Nothing else in the shell runs meanwhile.
func (t *transfer) send(request pdk.Request, began time.Time) (pdk.Response, failure) {
	t.Flush()
	t.Check()
	if request.Timeout > 0 {
		request.Timeout = max(request.Timeout-time.Since(began), time.Millisecond)
	}
	deadline, hasDeadline := t.Ctx.Deadline()
	if left := max(time.Until(deadline), time.Millisecond); hasDeadline && (request.Timeout == 0 || left < request.Timeout) {
		request.Timeout = left
	}
	t.trace(">", fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\n%s", request.Method, t.url.RequestURI(), t.url.Host, fields(request.Header)))
	response, err := t.fetch(request)
	if hasDeadline && !time.Now().Before(deadline) {
		<-t.Ctx.Done() // The timer could not run while the host had the thread.
		t.Check()
	}
	if err != nil {
		return response, explain(err, t.url, time.Since(began))
	}
	t.trace("<", head(response))
	return response, failure{}
}

func (t *transfer) trace(mark, text string) {
	if t.o.Has("v") {
		for line := range strings.Lines(text) {
			fmt.Fprint(t.Stderr, mark, " ", line)
		}
	}
}

// explain gives the host's error the number and, where curl has its own, the words that curl would.
func explain(err error, to *url.URL, took time.Duration) failure {
	text := err.Error()
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	switch {
	case errors.Is(err, transcript.ErrNoNetwork):
		return failure{7, text, true}
	case errors.Is(err, pdk.ErrDenied):
		return failure{7, text + "; " + transcript.GrantHint, true}
	case errors.Is(err, pdk.ErrLimit):
		return failure{63, text, true}
	case errors.Is(err, pdk.ErrTimeout):
		return failure{code: 28, text: fmt.Sprintf("Operation timed out after %d milliseconds with 0 bytes received", took.Milliseconds())}
	case has("could not be resolved"):
		return failure{code: 6, text: "Could not resolve host: " + to.Hostname()}
	case !strings.HasPrefix(text, "the request to "): // such as a method that the host does not send
		return failure{2, text, true}
	case has("failed: connect"):
		port := cmp.Or(to.Port(), map[string]string{"http": "80", "https": "443"}[to.Scheme])
		return failure{code: 7, text: fmt.Sprintf("Failed to connect to %s port %s after %d ms: Couldn't connect to server", to.Hostname(), port, took.Milliseconds())}
	case has("x509"):
		return failure{code: 60, text: "SSL certificate problem: " + text}
	case has("tls:"):
		return failure{code: 35, text: text}
	case has("failed: unexpected EOF"):
		return failure{code: 18, text: "transfer closed with outstanding read data remaining"}
	case has("failed: EOF"):
		return failure{code: 52, text: "Empty reply from server"}
	}
	return failure{code: 56, text: text}
}
