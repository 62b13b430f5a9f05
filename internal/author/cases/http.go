package cases

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"syscall"
)

// An exchange is a request that a plugin may make, and its canned answer.
type exchange struct {
	line     int
	optional bool // a file's, which no one case has to use
	method   string
	url      *url.URL
	header   http.Header
	body     []byte // JSON; nil for any body

	err         error
	status      int
	replyHeader http.Header
	reply       string
}

var networkErrors = map[string]error{"timeout": os.ErrDeadlineExceeded, "refused": syscall.ECONNREFUSED}

func readExchange(node yamlNode) *exchange {
	response, fault := node.get("response"), node.get("error")
	e := &exchange{
		line: node.Line, method: strings.ToUpper(cmp.Or(node.get("method").text(), "GET")),
		header: readHeader(node.get("headers")), body: node.get("body").asJSON(),
		err: networkErrors[fault.text()], status: http.StatusOK, replyHeader: readHeader(response.get("headers")),
	}
	var err error
	e.url, err = url.Parse(required(node.get("url")))
	if err != nil || e.url.Host == "" {
		node.get("url").failf("expected a whole URL, such as https://api.example.com/items")
	}
	if fault.given() && (e.err == nil || response.given()) {
		fault.failf("expected timeout or refused, in place of a response")
	}
	response.get("status").bind(&e.status)
	if e.status < 200 || e.status > 599 {
		response.get("status").failf("expected a status from 200 to 599")
	}
	if body := response.get("body"); !body.isNull() {
		value := decode(body.asJSON())
		e.reply = asText(value)
		if _, isText := value.(string); !isText && e.replyHeader.Get("Content-Type") == "" {
			e.replyHeader.Set("Content-Type", "application/json")
		}
	}
	return e
}

func readHeader(node yamlNode) http.Header {
	header := http.Header{}
	for _, member := range node.members() {
		header.Add(member.Key, member.text())
	}
	return header
}

// mismatch says how a request to the exchange's URL differs in the rest.
func (e *exchange) mismatch(r *http.Request, body []byte) error {
	for name := range e.header {
		if got := strings.Join(r.Header.Values(name), ", "); got != e.header.Get(name) {
			return fmt.Errorf("its header %s is %q, not %q", name, got, e.header.Get(name))
		}
	}
	if e.body == nil {
		return nil
	}
	want := decode(e.body)
	if text, ok := want.(string); ok {
		return diff("its body differs", text, string(body))
	}
	return diff("its body differs", indent(want), indent(decode(body)))
}

// canonical makes the order and the escaping of a query not matter.
func canonical(u *url.URL) string {
	return u.Scheme + "://" + strings.ToLower(u.Host) + cmp.Or(u.Path, "/") + "?" + u.Query().Encode()
}

// network answers one case's requests.
type network struct {
	exchanges []*exchange

	mu     sync.Mutex
	used   map[*exchange]bool
	faults []error
}

// RoundTrip gives the first answer that fits and is unused. The last one that fits repeats.
func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var answer *exchange
	fault := fmt.Errorf("no entry of http answers %s %s", r.Method, r.URL)
	for _, e := range n.exchanges {
		if e.method != r.Method || canonical(e.url) != canonical(r.URL) {
			continue
		}
		if answer != nil && answer.optional != e.optional {
			break // the case's own answers hide the file's
		}
		if err := e.mismatch(r, body); err != nil {
			fault = fmt.Errorf("%s %s does not fit the entry on line %d: %w", r.Method, r.URL, e.line, err)
			continue
		}
		answer = e
		if !n.used[e] {
			break
		}
	}
	if answer == nil {
		n.faults = append(n.faults, fault)
		return nil, errors.New("the test has no answer for it")
	}
	n.used[answer] = true
	if answer.err != nil {
		return nil, answer.err
	}
	return &http.Response{StatusCode: answer.status, Header: answer.replyHeader.Clone(), Body: io.NopCloser(strings.NewReader(answer.reply))}, nil
}

// unanswered fails a step even if the plugin made light of the error.
func (n *network) unanswered() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return errors.Join(n.faults...)
}

func (n *network) unused() *exchange {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, e := range n.exchanges {
		if !e.optional && !n.used[e] {
			return e
		}
	}
	return nil
}
