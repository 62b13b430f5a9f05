package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type operation struct {
	method, path string
	pattern      *regexp.Regexp
	Security     *[]any
	Internal     bool `json:"x-internal"`
	Responses    map[string]struct {
		Content map[string]struct{ Schema any }
	}
}

var (
	parameter   = regexp.MustCompile(`\{\w+\}|[:*]\w+`)
	pagePath    = regexp.MustCompile(`^/(setup|login|workspace(/.*)?|static/.*)?$`)
	schemasLock sync.Mutex
)

// operations are the document's, with fixed path segments before parameters.
var operations = sync.OnceValue(func() (all []operation) {
	var doc struct {
		Paths map[string]map[string]json.RawMessage
	}
	must(0, json.Unmarshal(must(openAPI()), &doc))
	for _, path := range slices.Sorted(maps.Keys(doc.Paths)) {
		pattern := strings.NewReplacer("{path}", ".*", "/models/{name}", "/models/.*").Replace(path)
		for method, raw := range doc.Paths[path] {
			op := operation{method: method, path: path, pattern: regexp.MustCompile("^" + parameter.ReplaceAllString(pattern, "[^/]+") + "$")}
			if method != "parameters" && method != "description" {
				must(0, json.Unmarshal(raw, &op))
				all = append(all, op)
			}
		}
	}
	return all
})

var schemas = sync.OnceValue(func() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("urn:api", must(jsonschema.UnmarshalJSON(bytes.NewReader(must(openAPI()))))))
	return compiler
})

// conforms checks a response's status, media type and body against the document.
func conforms(response *http.Response, body []byte) error {
	path, status := strings.Replace(response.Request.URL.Path, "/api/langgraph/", "/api/", 1), strconv.Itoa(response.StatusCode)
	if response.StatusCode >= 400 {
		return validate(body, "components", "responses", "Error", "content", "application/json", "schema")
	}
	if pagePath.MatchString(path) {
		return nil
	}
	for _, op := range operations() {
		if !strings.EqualFold(op.method, response.Request.Method) || !op.pattern.MatchString(path) {
			continue
		}
		promised, ok := op.Responses[status]
		if !ok {
			return fmt.Errorf("status %s is not listed", status)
		}
		mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
		_, anything := promised.Content["*/*"]
		content, listed := promised.Content[mediaType]
		switch {
		case anything || len(promised.Content)+len(body) == 0:
			return nil
		case !listed:
			return fmt.Errorf("media type %q is not listed", mediaType)
		case content.Schema == nil:
			return nil
		}
		return validate(body, "paths", op.path, op.method, "responses", status, "content", mediaType, "schema")
	}
	return fmt.Errorf("the route is not listed")
}

func validate(body []byte, pointer ...string) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	location := "urn:api#"
	for _, step := range pointer {
		location += "/" + url.PathEscape(strings.ReplaceAll(step, "/", "~1"))
	}
	schemasLock.Lock()
	defer schemasLock.Unlock()
	return must(schemas().Compile(location)).Validate(value)
}
