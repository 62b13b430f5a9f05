package hostfuncs

import (
	"context"
	"encoding/json"
	"net/http"
)

// ExtismHTTP answers Extism's http_request, under the same rules as deerflow_fetch.
// encoded is the JSON that an Extism PDK makes of the request's method, URL and headers.
func (s *Session) ExtismHTTP(ctx context.Context, encoded, body []byte) (status int, header http.Header, reply []byte, err error) {
	if len(encoded) > maxHeaderBytes {
		return 0, nil, nil, errorf(statusLimit, "a request's URL and headers are over the limit of 64 KiB")
	}
	var head struct {
		URL, Method string
		Headers     map[string]string
	}
	if err := json.Unmarshal(encoded, &head); err != nil {
		return 0, nil, nil, errorf(statusInvalid, "malformed request: %v", err)
	}
	request := fetchRequest{Method: head.Method, URL: head.URL, Header: http.Header{}, Body: body}
	for name, value := range head.Headers {
		request.Header.Set(name, value)
	}
	response, err := s.fetchOne(ctx, request)
	return response.Status, response.Header, response.Body, err
}
