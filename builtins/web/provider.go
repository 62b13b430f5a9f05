package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/pdk"
)

// provider is a service's side of the three tools. The host offers only those that it has.
type provider struct {
	search func(c *pdk.Call, query string, count int) ([]hit, error)
	images func(c *pdk.Call, query string, count int) ([]image, error)
	fetch  func(c *pdk.Call, address string) (page, error)
}

var providers = map[string]provider{
	"":          {fetch: fetchDirectly},
	"tavily":    {tavilySearch, tavilyImages, tavilyFetch},
	"firecrawl": {firecrawlSearch, firecrawlImages, firecrawlFetch},
	"jina":      {search: jinaSearch, fetch: jinaFetch},
	"searxng":   {search: searxngSearch, images: searxngImages},
}

type object = map[string]any

func post(path string, body object) pdk.Request {
	encoded, _ := json.Marshal(body) // strings and numbers always encode
	return pdk.Request{Method: "POST", URL: config.BaseURL + path, Header: pdk.Header{"Content-Type": {"application/json"}}, Body: encoded}
}

// statusError is a provider's refusal.
type statusError struct {
	status int
	body   string
}

func (e statusError) Error() string {
	return fmt.Sprintf("%s answered with the status %d: %.300s", config.Provider, e.status, strings.Join(strings.Fields(e.body), " "))
}

// ask sends a request to the provider, with its key, and decodes the answer.
func ask(c *pdk.Call, request pdk.Request, into any) error {
	request.Timeout, request.Header["Accept"] = config.Timeout, []string{"application/json"}
	if config.HasKey {
		request.Header["Authorization"] = []string{"Bearer " + pdk.Secret(wire.KeySecret)}
	}
	response, err := c.Fetch(request)
	if err != nil {
		return fmt.Errorf("%s: %w", config.Provider, err)
	}
	if response.Status != 200 {
		return statusError{response.Status, string(response.Body)}
	}
	if err := json.Unmarshal(response.Body, into); err != nil {
		return fmt.Errorf("%s's answer is not the JSON of its API, so its base_url may be wrong: %w", config.Provider, err)
	}
	return nil
}
