package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

func jinaSearch(c *pdk.Call, query string, count int) ([]hit, error) {
	request := post("/", object{"q": query, "num": count})
	request.Header["X-Respond-With"] = []string{"no-content"} // or it reads every page too
	var answer struct{ Data []described }
	err := ask(c, request, &answer)
	if refusal, ok := errors.AsType[statusError](err); ok && strings.Contains(refusal.body, "No search results available") {
		return nil, nil
	}
	return hits(answer.Data), err
}

func jinaFetch(c *pdk.Call, address string) (page, error) {
	var answer struct {
		Data struct{ Title, Content, Warning string }
	}
	err := ask(c, post("/", object{"url": address}), &answer)
	// An error page comes under the status 200, and only a warning tells.
	for warning := range strings.Lines(answer.Data.Warning) {
		var status int
		if _, err := fmt.Sscanf(warning, "Target URL returned error %d", &status); err == nil {
			return page{}, pageRefused(status)
		}
	}
	return page{title: answer.Data.Title, markdown: answer.Data.Content}, err
}
