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
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type operation struct {
	method, path string
	pattern      *regexp.Regexp
	Security     *[]any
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

func TestTheDocumentListsExactlyTheRoutes(t *testing.T) {
	s := newSite(t)
	s.visitor().get("/api/openapi.json").is(200, "openapi", "3.1.0")
	unmatched := map[string]string{}
	for _, route := range s.engine.Routes() {
		alias := route.Path == "/api/plugins/modules/:module/:file/*path" || route.Path == "/api/plugins/modules/:module"
		if !alias && !pagePath.MatchString(route.Path) {
			path := parameter.ReplaceAllStringFunc(route.Path, func(p string) string { return "{" + p[1:] + "}" })
			unmatched[route.Method+" "+path] = "not documented"
		}
	}
	for _, op := range operations() {
		if name := strings.ToUpper(op.method) + " " + op.path; unmatched[name] == "" {
			unmatched[name] = "not served"
		} else {
			delete(unmatched, name)
		}
	}
	for route, fault := range unmatched {
		t.Errorf("%s is %s", route, fault)
	}
}

func TestOnlyRoutesDocumentedAsPublicAnswerWithoutCredentials(t *testing.T) {
	s := newSite(t)
	for _, op := range operations() {
		path := parameter.ReplaceAllString(op.path, "x")
		for _, caller := range []*client{s.visitor(), s.visitor().with("Authorization", "Bearer wrong"), s.visitor().with("Cookie", "access_token=wrong")} {
			if r := caller.do(strings.ToUpper(op.method), path, ""); (r.status == 401) != (op.Security == nil) {
				t.Errorf("%s: status %d", r.request, r.status)
			}
		}
	}
}

func TestEveryRouteOfAThreadIsNotFoundForAnotherUser(t *testing.T) {
	s := newSite(t)
	thread := s.owner.thread("private")
	upload(s.owner, thread, "a.txt", "secret").is(200)
	s.held("thinking")
	run := s.owner.post(thread+"/runs", say("secret")).is(200).at("run_id")
	fill := strings.NewReplacer("{thread_id}", "private", "{run_id}", run, "{name}", "a.txt", "{path}", "mnt/user-data/uploads/a.txt",
		"{checkpoint_id}", s.owner.get(thread+"/state").at("checkpoint_id"))
	for _, stranger := range []*client{s.other, s.user("admin", true)} {
		for _, op := range operations() {
			if strings.Contains(op.path, "{thread_id}") {
				stranger.do(strings.ToUpper(op.method), fill.Replace(op.path), "{}").is(404)
			}
		}
	}
	s.other.post("/api/threads/search", "").is(200, "", "[]")

	// The same id names a thread of the other's own.
	equal(t, s.other.texts(s.other.thread("private")), "[]")
	s.other.get(thread+"/uploads/list").is(200, "count", "0")
	s.other.get(thread + "/runs/" + run).is(404)
	s.other.do("DELETE", thread, "").is(200)
	s.owner.get(thread+"/runs/"+run).is(200, "status", "running")
	s.owner.get(thread+"/uploads/list").is(200, "count", "1")
}
