package pdk_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/pdk"
	"github.com/deerflow-wasm/deerflow/pdk/pdktest"
)

// during runs body inside a call that asks for HTTP to anywhere.
func during(t *testing.T, options pdktest.Options, body func(c *pdk.Call)) {
	t.Helper()
	p := pluginOf(pdk.Action("run", func(c *pdk.Call, _ none) (none, error) { body(c); return none{}, nil }))
	p.Permissions.HTTP = []string{"*"}
	if err := pdktest.New(t, p, options).As("owner").Action("run", nil, nil); err != nil {
		t.Fatal(err)
	}
}

func TestResultKeepsEveryCharacterUnescaped(t *testing.T) {
	h := pdktest.New(t, pluginOf(pdk.Action("say", func(*pdk.Call, none) (string, error) {
		return "<中&文> \u2028 \\u2028 \x01", nil
	})), pdktest.Options{})
	var got json.RawMessage
	if err := h.As("owner").Action("say", nil, &got); string(got) != "\"<中&文> \u2028 \\\\u2028 \\u0001\"" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRawMessagePassesThroughUntouched(t *testing.T) {
	h := pdktest.New(t, pluginOf(pdk.Action("echo", func(_ *pdk.Call, in json.RawMessage) (json.RawMessage, error) {
		return in, nil
	})), pdktest.Options{})
	const payload = `{ "b" : 1.0, "b": "\u2028" }`
	var got json.RawMessage
	if err := h.As("owner").Action("echo", payload, &got); string(got) != payload {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestInputThatDoesNotFitIsInvalidAndRunsNothing(t *testing.T) {
	type input struct {
		N int `json:"n" max:"3"`
	}
	h := pdktest.New(t, pluginOf(pdk.Action("run", func(*pdk.Call, input) (int, error) { panic("ran") })), pdktest.Options{})
	for _, payload := range []string{`{}`, `{"n":4}`, `{"n":"1"}`, `{"n":1,"m":1}`, `[]`, `{`} {
		if err := h.As("owner").Action("run", payload, nil); !errors.Is(err, pdk.ErrInvalid) {
			t.Errorf("%s: %v", payload, err)
		}
	}
}

func TestSettingOfTheWrongKindNamesItself(t *testing.T) {
	h := pdktest.New(t, pluginOf(pdk.Action("run", func(c *pdk.Call, _ none) (int, error) {
		return c.Settings().Int("enabled"), nil
	})), pdktest.Options{})
	if err := h.As("owner").Action("run", nil, nil); err == nil || !strings.Contains(err.Error(), `no int field "enabled"`) {
		t.Error(err)
	}
}

func TestStorageKeepsBytesAsTheyAreAndTheRestAsJSON(t *testing.T) {
	during(t, pdktest.Options{StorageQuota: 200}, func(c *pdk.Call) {
		s := c.Storage()
		if err := errors.Join(s.Put("bytes", []byte{0, 0xff}), s.Put("json", []int{1})); err != nil {
			t.Error(err)
		}
		for key, want := range map[string]string{"bytes": "\x00\xff", "json": "[1]", "absent": "untouched"} {
			got := []byte("untouched")
			if found, err := s.Get(key, &got); string(got) != want || found != (key != "absent") || err != nil {
				t.Errorf("%s: %q, %v, %v", key, got, found, err)
			}
		}
		if _, err := s.Get("bytes", new(int)); err == nil || errors.Is(err, pdk.ErrInvalid) {
			t.Errorf("a damaged value gave %v", err)
		}
		if err := s.Put("large", make([]byte, 200)); !errors.Is(err, pdk.ErrLimit) {
			t.Errorf("past the quota: %v", err)
		}
		for _, err := range c.SharedStorage().Scan("", "") {
			if !errors.Is(err, pdk.ErrDenied) {
				t.Errorf("with no grant: %v", err)
			}
			return
		}
		t.Error("a denied scan yielded nothing")
	})
}

func TestScanCrossesPagesAndResumes(t *testing.T) {
	during(t, pdktest.Options{}, func(c *pdk.Call) {
		var want, got []int
		for n := range 300 {
			want = append(want, n)
			_ = errors.Join(c.Storage().Put(fmt.Sprintf("n/%03d", n), n), c.Storage().Put(fmt.Sprint("other/", n), n))
		}
		cursor := ""
		for _, stopAt := range []int{50, -1} {
			for entry, err := range c.Storage().Scan("n/", cursor) {
				var n int
				if err := errors.Join(err, entry.Decode(&n)); err != nil {
					t.Error(err)
				}
				got, cursor = append(got, n), entry.Key
				if n == stopAt {
					break
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	})
}

func TestEachRequestOfABatchHasItsOwnOutcome(t *testing.T) {
	options := pdktest.Options{
		Grant: hostfuncs.Grant{HTTP: []string{"api.example"}},
		HTTP: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/slow" {
				<-r.Context().Done()
			}
			w.Header().Set("X-Length", fmt.Sprint(r.ContentLength))
			w.WriteHeader(http.StatusTeapot)
			_, _ = w.Write([]byte{0, 0xff})
		}),
	}
	during(t, options, func(c *pdk.Call) {
		responses, errs := c.FetchAll(
			pdk.Request{URL: "https://api.example/slow", Timeout: time.Microsecond},
			pdk.Request{URL: "https://other.example/"},
			pdk.Request{Method: "PUT", URL: "https://api.example/", Body: []byte("abc")},
		)
		if !errors.Is(errs[0], pdk.ErrTimeout) || !errors.Is(errs[1], pdk.ErrDenied) || errs[2] != nil {
			t.Error(errs)
		}
		if r := responses[2]; r.Status != 418 || r.Header.Get("x-length") != "3" || string(r.Body) != "\x00\xff" {
			t.Errorf("%+v", r)
		}
		if _, errs := c.FetchAll(make([]pdk.Request, 33)...); !errors.Is(errs[32], pdk.ErrLimit) {
			t.Error(errs[32])
		}
		if got := c.Grants().HTTP; !slices.Equal(got, []string{"api.example"}) {
			t.Errorf("the grants are %v", got)
		}
	})
}
