package model

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

// openAIClient is the SDK's client, used with our own request and event types:
// the SDK's have none of the dialects' members, and encode a long history many
// times slower.
type openAIClient struct{ sdk *openai.Client }

func newOpenAIClient(e *endpoint) openAIClient {
	// openai.NewClient would add the environment's keys and headers.
	return openAIClient{&openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(e.base.String()),
		option.WithAPIKey(e.key),
		option.WithHTTPClient(httpClient),
		option.WithMaxRetries(0),
		option.WithMiddleware(e.guard),
	}}}
}

// stream posts body, and gives each event's data to handle until that reports
// the last one.
func (c openAIClient) stream(ctx context.Context, path string, body object, handle func(data []byte) (last bool, err error)) error {
	body["stream"] = true
	var res *http.Response
	if err := c.sdk.Post(ctx, path, body, &res); err != nil {
		return err
	}
	defer res.Body.Close()
	events := ssestream.NewDecoder(res)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		if last, err := handle(data); last || err != nil {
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
