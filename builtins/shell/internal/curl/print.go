package curl

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// reasons are the usual ones, since the host passes on only the number. net/http has them too, but would add megabytes.
var reasons = map[int]string{
	200: "OK", 201: "Created", 202: "Accepted", 204: "No Content", 206: "Partial Content",
	301: "Moved Permanently", 302: "Found", 303: "See Other", 304: "Not Modified", 307: "Temporary Redirect", 308: "Permanent Redirect",
	400: "Bad Request", 401: "Unauthorized", 402: "Payment Required", 403: "Forbidden", 404: "Not Found", 405: "Method Not Allowed",
	406: "Not Acceptable", 408: "Request Timeout", 409: "Conflict", 410: "Gone", 412: "Precondition Failed", 413: "Content Too Large",
	415: "Unsupported Media Type", 422: "Unprocessable Content", 429: "Too Many Requests",
	500: "Internal Server Error", 501: "Not Implemented", 502: "Bad Gateway", 503: "Service Unavailable", 504: "Gateway Timeout",
}

func head(r pdk.Response) string {
	return fmt.Sprintf("HTTP/1.1 %d %s\r\n%s", r.Status, reasons[r.Status], fields(r.Header))
}

// fields ends with the empty line.
func fields(header pdk.Header) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			text.WriteString(name + ": " + value + "\r\n")
		}
	}
	return text.String() + "\r\n"
}

var (
	formatItem = regexp.MustCompile(`%%|\\[nrt]|%(header)?\{([^}]*)\}`)
	escapes    = map[string]string{"%%": "%", `\n`: "\n", `\r`: "\r", `\t`: "\t"}
)

// writeOut prints the format of -w.
func (t *transfer) writeOut() {
	values := t.variables()
	t.Print(formatItem.ReplaceAllStringFunc(t.format, func(item string) string {
		m := formatItem.FindStringSubmatch(item)
		switch {
		case escapes[item] != "":
			return escapes[item]
		case m[1] != "":
			return t.last().Header.Get(m[2])
		}
		return fmt.Sprint(values[m[2]])
	}))
	t.Flush()
}

// checkFormat refuses a format before any request is sent.
func (c *command) checkFormat() {
	values := (&transfer{command: c}).variables()
	for _, m := range formatItem.FindAllStringSubmatch(c.format, -1) {
		if _, known := values[m[2]]; !known && strings.HasPrefix(m[0], "%{") {
			c.Fatalf(2, "%s is not supported in this sandbox, where -w takes %s", m[0], strings.Join(slices.Sorted(maps.Keys(values)), " "))
		}
	}
}

func (t *transfer) variables() map[string]any {
	last, took := t.last(), time.Since(t.began).Seconds()
	var effective, next, file string
	if t.url != nil {
		effective = t.url.String()
	}
	if last.URL != "" {
		effective = last.URL
	}
	if to := t.redirect(); to != nil {
		next = to.String()
	}
	if t.output != "-" {
		file = t.output
	}
	status := fmt.Sprintf("%03d", last.Status)
	return map[string]any{
		"http_code": status, "response_code": status, "content_type": last.Header.Get("Content-Type"), "method": t.method,
		"url_effective": effective, "redirect_url": next, "num_redirects": max(len(t.hops)-1, 0), "filename_effective": file,
		"size_download": t.written, "size_upload": len(t.request.Body), "time_total": fmt.Sprintf("%.6f", took),
		"speed_download": int(float64(t.written) / max(took, 1e-6)), "exitcode": t.failure.code, "errormsg": t.failure.text,
	}
}
