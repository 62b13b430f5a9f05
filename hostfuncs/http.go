package hostfuncs

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"sync"
	"time"
)

const (
	maxBatch         = 32
	maxCallRequests  = 100 // each redirect is one more
	maxRedirects     = 10
	maxHeaderBytes   = 64 << 10 // of a response, or of a request with its URL
	maxBodyBytes     = 8 << 20  // of a request, or of a response once decompressed
	maxCallBodyBytes = 32 << 20 // of all of a call's responses
)

// fetchRequest is a guest's HTTP request.
type fetchRequest struct {
	// Method is GET by default.
	Method string
	// URL may have {{secret:name}} in its query, and Header in its values.
	URL    string
	Header http.Header
	Body   []byte
	// Timeout covers the whole exchange, with its redirects. The default is the rest of the call.
	Timeout time.Duration
	// NoRedirect returns a redirect instead of following it.
	NoRedirect bool
}

// fetchResponse is the answer to a fetchRequest, read whole, with secrets blanked out.
type fetchResponse struct {
	Status int `json:"status"`
	// URL is the one that answered, after any redirects.
	URL    string      `json:"url"`
	Header http.Header `json:"headers"`
	Body   []byte      `json:"-"`
}

// fetchOne sends a request under the plugin's grant and the call's limits.
func (s *Session) fetchOne(ctx context.Context, request fetchRequest) (fetchResponse, error) {
	if s.call.Kind == kindInstall {
		return fetchResponse{}, errorf(statusDenied, "HTTP is not available during install")
	}
	response, err := s.fetch(ctx, request)
	return response, s.reported(err)
}

// fetchBatch takes two frames for each request, a JSON head and a body, and
// gives two for each: a status byte with a JSON head or an error's text, and a body.
func fetchBatch(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	requests, err := decodeBatch(args[0])
	if err != nil {
		return nil, s.reported(err)
	}
	responses, errs := make([]fetchResponse, len(requests)), make([]error, len(requests))
	var group sync.WaitGroup
	for i, request := range requests {
		group.Go(func() { responses[i], errs[i] = s.fetch(ctx, request) })
	}
	group.Wait()

	var reply []byte
	for i, response := range responses {
		head, _ := json.Marshal(response) // Strings and a number always encode.
		if s.reported(errs[i]) != nil {
			head = []byte(errs[i].Error())
		}
		reply = appendFrame(appendFrame(reply, append([]byte{Status(errs[i])}, head...)), response.Body)
	}
	return reply, nil
}

func decodeBatch(frames []byte) ([]fetchRequest, error) {
	var requests []fetchRequest
	for len(frames) > 0 {
		if len(requests) == maxBatch {
			return nil, errorf(statusLimit, "a batch is over the limit of %d requests", maxBatch)
		}
		rawHead, rest, _ := cutFrame(frames)
		body, rest, whole := cutFrame(rest)
		if !whole {
			return nil, errorf(statusInvalid, "request %d is not two whole frames", len(requests))
		}
		if len(rawHead) > maxHeaderBytes {
			return nil, errHeadTooLarge
		}
		var head struct {
			Method     string      `json:"method"`
			URL        string      `json:"url"`
			Header     http.Header `json:"headers"`
			TimeoutMS  uint64      `json:"timeout_ms"`
			NoRedirect bool        `json:"no_redirect"`
		}
		if err := json.Unmarshal(rawHead, &head); err != nil {
			return nil, errorf(statusInvalid, "the head of request %d: %v", len(requests), err)
		}
		timeout := time.Duration(min(head.TimeoutMS, math.MaxInt32)) * time.Millisecond
		requests = append(requests, fetchRequest{head.Method, head.URL, head.Header, body, timeout, head.NoRedirect})
		frames = rest
	}
	return requests, nil
}
