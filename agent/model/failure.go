package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deerflow-wasm/deerflow/agent"
)

var errCutShort = errors.New("the connection closed before the reply was complete")

// responseError describes a response that is not an event stream, and closes it.
func responseError(res *http.Response) *agent.ModelError {
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes)) // the status alone is worth reporting
	failure, described := providerError(body)
	failure.Status, failure.RetryAfter = res.StatusCode, cmp.Or(retryAfter(res.Header), failure.RetryAfter)
	switch {
	case res.StatusCode >= 300 && res.StatusCode < 400:
		failure.Message = "redirects are not followed; set base_url to suit " + res.Header.Get("Location")
	case res.StatusCode == http.StatusOK && !described:
		failure.Message = "the reply is " + res.Header.Get("Content-Type") + ", not an event stream; check base_url, which often ends in /v1"
	case res.StatusCode == http.StatusNotFound && !described:
		failure.Message = "nothing is served at " + res.Request.URL.Path + "; check base_url, which often ends in /v1"
	}
	return failure
}

// providerError reads an error's JSON, and reports whether it had a message.
// Most servers nest it under "error", and Gemini puts that in a list.
func providerError(body []byte) (*agent.ModelError, bool) {
	var value any
	_ = json.Unmarshal(body, &value) // text that is not JSON is reported as it is
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	fields, _ := value.(object)
	if nested, ok := fields["error"].(object); ok {
		fields = nested
	}
	text := func(key string) string {
		s, _ := fields[key].(string)
		return s
	}
	message := cmp.Or(text("message"), text("error"), text("detail"))
	failure := &agent.ModelError{
		Code:    cmp.Or(text("code"), text("type"), text("status")),
		Message: cmp.Or(message, strings.Join(strings.Fields(string(body)), " ")),
	}
	addDetails(failure, fields)
	return failure, message != ""
}

// addDetails reads what some providers put beside the message, and without which an error would be misread.
func addDetails(failure *agent.ModelError, fields object) {
	encoded, _ := json.Marshal(fields) // it was decoded from JSON
	details := gjson.ParseBytes(encoded)
	// Anthropic reports a monthly cap as a rate limit.
	failure.Code = cmp.Or(details.Get("details.error_code").Str, failure.Code)
	// OpenAI often names the member that it refuses nowhere else.
	if param := details.Get("param").Str; !strings.Contains(failure.Message, param) {
		failure.Message += " (" + param + ")"
	}
	// OpenRouter wraps the error of the provider behind it.
	if raw := details.Get("metadata.raw").Str; raw != "" {
		failure.Message += ": " + raw
	}
	// Gemini words a minute's quota and a day's alike.
	for _, detail := range details.Get("details").Array() {
		if wait, err := time.ParseDuration(detail.Get("retryDelay").Str); err == nil {
			failure.RetryAfter = max(wait, 0)
		}
		if daily := detail.Get(`violations.#(quotaId%"*PerDay*").quotaId`).Str; daily != "" {
			failure.Code = daily
		}
	}
}

// streamError describes an error that arrived as an event.
func streamError(data []byte) error {
	failure, _ := providerError(data)
	return failure
}

func retryAfter(header http.Header) time.Duration {
	var wait float64
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		wait = ms / 1000
	} else if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		wait = seconds
	} else if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = time.Until(at).Seconds()
	}
	if !(wait > 0) {
		return 0
	}
	return time.Duration(min(wait, 24*60*60) * float64(time.Second))
}

// explain gives the error that leaves this package: typed, short, and without
// the key, which some servers repeat.
func (e *endpoint) explain(err error) *agent.ModelError {
	failure, ok := errors.AsType[*agent.ModelError](err)
	if !ok {
		failure = &agent.ModelError{Message: err.Error()}
		if e.secrets.Replace(failure.Message) == failure.Message {
			failure.Err = err
		}
	}
	failure.Code, failure.Message = e.redact(failure.Code), e.redact(failure.Message)
	return failure
}

func (e *endpoint) redact(text string) string {
	const limit = 1000
	text = e.secrets.Replace(text)
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
