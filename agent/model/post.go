package model

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
)

// post sends body to a path that is relative to the base URL. The caller closes the response.
func (e *endpoint) post(ctx context.Context, path string, body object) (*http.Response, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, err
	}
	address, err := e.base.Parse(path)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), &encoded)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if e.key != "" {
		req.Header.Set("Authorization", "Bearer "+e.key)
	}
	return e.send(req, httpClient.Do)
}

// A reader takes the data of one event, and reports whether it was the last.
type reader func(data []byte) (last bool, err error)

// readEvents gives each server-sent event of a response to read, and closes the response.
func readEvents(res *http.Response, read reader) error {
	defer res.Body.Close()
	if err := expectStream(res); err != nil {
		return err
	}
	events := ssestream.NewDecoder(res)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		if last, err := read(data); last || err != nil {
			return err
		}
	}
	if err := events.Err(); err != nil {
		return err
	}
	return errCutShort
}

func decodeEvent(data []byte, event any) error {
	if err := json.Unmarshal(data, event); err != nil {
		return fmt.Errorf("the reply has an event that is not understood: %w", err)
	}
	return nil
}

func isSet(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
