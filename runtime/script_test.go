package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// script is a call of testdata/guests/script, which runs code as the body of an async function.
func script(code string) Call {
	input, _ := json.Marshal(map[string]string{"code": code})
	return action("test.script", "run", "owner", string(input))
}

func TestScripts(t *testing.T) {
	source := Source{Path: guesttest.Script(t, "testdata/guests/script"), GrantAsked: true, Limits: Limits{Memory: 32 << 20}}
	r := open(t, Options{}, source)
	gives := func(t *testing.T, code, want string) {
		t.Helper()
		if got, err := r.Call(t.Context(), script(code)); err != nil || string(got) != want {
			t.Errorf("%s\ngave %s, %v; want %s", code, got, err, want)
		}
	}
	fails := func(t *testing.T, ctx context.Context, code string, kind error, text string) {
		t.Helper()
		_, err := r.Call(ctx, script(`kit.storage.put("k", 1); kit.files.write("/data/k", "1"); `+code))
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
			t.Errorf("%s\ngave %v; want %v with %q", code, err, kind, text)
		}
		gives(t, `return [[...kit.storage.keys()], kit.files.list("/data")]`, "[[],[]]")
	}

	t.Run("a runaway stops at its deadline", func(t *testing.T) {
		for _, code := range []string{
			`for (;;) try { for (;;); } catch {} finally { continue }`,
			`for (;;) await null`,
			`/(a+)+$/.test("a".repeat(64) + "b")`,
			`await new Promise(() => setInterval(() => {}, 1))`,
			`await new Promise((resolve) => setTimeout(resolve, 1e15))`,
			`Array.prototype.indexOf.call({length: 2 ** 52}, 1)`,
		} {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			fails(t, ctx, code, ErrTimeout, "")
			cancel()
		}
	})

	t.Run("a greedy or faulty one fails by name, and keeps nothing", func(t *testing.T) {
		for code, text := range map[string]string{
			`for (const all = []; ; ) try { all.push(new Uint8Array(1 << 20)) } catch {}`: "over the memory limit of 32 MiB",
			`new ArrayBuffer(2 ** 31 - 1)`:           "over the memory limit of 32 MiB",
			`const f = () => f() + 1; f()`:           "stack",
			`JSON.parse("[".repeat(1e6))`:            "stack",
			`eval("(".repeat(1e6))`:                  "stack",
			`await new Promise(() => {})`:            "a promise that nothing will resolve",
			`Promise.reject(new Error("forgotten"))`: "Error: forgotten",
			`setTimeout(() => { throw "late" }); await new Promise((r) => setTimeout(r, 5))`: "late",
			`throw {code: 7}`:                              `{"code":7}`,
			`const a = {}; a.a = a; return a`:              "circular",
			`return {later: (async () => 1)()}`:            `in the handler's result: [object Promise] at "later" has no JSON form` + "\n\tat plugin.ts:",
			`return [new Map([[1, 2]])]`:                   `[object Map] at "0" has no JSON form`,
			`kit.storage.put("m", {seen: new Set([1])})`:   `at "seen" has no JSON form`,
			`kit.files.readText("/etc/passwd")`:            "FileError",
			`kit.files.readText("/data/../../etc/passwd")`: "FileError",
			`kit.files.write("/data/a\0.txt", "")`:         "EINVAL",
			`kit.sharedStorage.get("k")`:                   "HostError",
			`await import("os")`:                           "could not load module",
			`__engine.text("no_such_function")`:            "the host has no function",
			`__engine.text("deerflow_storage_get", {})`:    "TypeError",
		} {
			fails(t, t.Context(), code, ErrFailed, text)
		}
		fails(t, t.Context(), `return "x".repeat(9 << 20)`, ErrResultTooLarge, "")
	})

	t.Run("nothing passes from one call to the next", func(t *testing.T) {
		for range 2 {
			gives(t, `await new Promise((r) => setTimeout(r, 2));
				const seen = [kept.list.length, typeof leak, [].leak ?? null];
				kept.list.push(1); globalThis.leak = Array.prototype.leak = 1; setTimeout(() => kept.list.push(2));
				return seen`, `[0,"undefined",null]`)
		}
		draw := script(`return [Math.random(), crypto.randomUUID()].join(" ")`)
		first, second := strings.Fields(r.must(draw)), strings.Fields(r.must(draw))
		if first[0] == second[0] || first[1] == second[1] {
			t.Errorf("two calls drew %q and %q", first, second)
		}
		if why := r.unresettable(); why != "" {
			t.Errorf("it is not reset: %s", why)
		}
	})

	t.Run("an error has the author's file and line", func(t *testing.T) {
		fails(t, t.Context(), `await fail("")`, ErrFailed, "of undefined\n\tat faults.ts:13\n")
		fails(t, t.Context(), `await fail("fetch")`, ErrFailed, "\n\tat fail (faults.ts:9)")
		fails(t, t.Context(), `await fail("cause")`, ErrFailed, "Error: 茶 outer\n\tat fail (faults.ts:10)\ncaused by RangeError: inner")
	})

	t.Run("deep recursion is the script's own error", func(t *testing.T) {
		gives(t, `let depth = 0; const f = () => { depth++; f() }; try { f() } catch (e) { return [e.name, depth > 1000] }`, `["RangeError",true]`)
	})

	t.Run("requests that start together are sent together", func(t *testing.T) {
		var arrived sync.WaitGroup
		arrived.Add(3)
		unawaited := make(chan string, 1)
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/together":
				arrived.Done()
				arrived.Wait()
			case "/stall":
				<-r.Context().Done()
			case "/unawaited":
				unawaited <- r.FormValue("a")
			}
			fmt.Fprint(w, r.FormValue("n"))
		}))
		defer site.Close()
		prefix := fmt.Sprintf("const site = %q, get = async (path, init) => (await fetch(site + path, init)).json();", site.URL)
		gives(t, prefix+`return Promise.all([1, 2, 3].map((n) => get("/together?n=" + n)))`, "[1,2,3]")
		gives(t, prefix+`return (await Promise.all(Array.from({length: 40}, (_, n) => get("/?n=" + n)))).every((n, i) => n === i)`, "true")
		gives(t, prefix+`return get("/stall", {signal: AbortSignal.timeout(20)}).catch((e) => e.name)`, `"TimeoutError"`)
		gives(t, prefix+`fetch(site + "/unawaited", {method: "POST", body: new URLSearchParams({a: "茶 &"})})`, "null")
		if got := <-unawaited; got != "茶 &" {
			t.Errorf("the form had %q", got)
		}
	})

	t.Run("files are read and written in parts", func(t *testing.T) {
		gives(t, `const {files} = kit; files.write("/tmp/a", "\ufeffabcdef"); files.write("/tmp/a", "X", {offset: 4}); files.truncate("/tmp/a", 8);
			return [files.readText("/tmp/a"), [...files.read("/tmp/a", {offset: 6, length: 9})], files.exists("/tmp/a"), files.exists("/tmp/b")]`,
			`["aXcde",[100,101],true,false]`)
	})

	t.Run("start-up is contained too", func(t *testing.T) {
		for code, text := range map[string]string{
			`for (;;);`:                        "over the time limit",
			`new Uint8Array(64 << 20)`:         "over the memory limit",
			`kit.storage.get("k")`:             "HostError",
			`await fetch("http://127.0.0.1/")`: "HostError",
		} {
			broken := source
			broken.Config = map[string]any{"code": code}
			if strings.HasPrefix(code, "for") {
				broken.Limits.Timeout = 200 * time.Millisecond
			}
			found, err := r.Examine(t.Context(), broken)
			if err != nil || len(found.Problems) != 1 || !strings.Contains(found.Problems[0].Error(), text) {
				t.Errorf("%s\ngave %v, %v; want %q", code, found.Problems, err, text)
			}
		}
	})

	t.Run("a script that no build made is refused", func(t *testing.T) {
		for code, text := range map[string]string{"1 +": "SyntaxError", "throw 'no'": "no", "": "serves no calls"} {
			packed, _ := bundle.Source{Engine: "javascript", Files: bundle.Files{"plugin.js": []byte(code)}}.Pack()
			found, err := r.Examine(t.Context(), Source{Path: folder(t, map[string][]byte{bundle.SourceFile: packed})})
			if err != nil || len(found.Problems) != 1 || !strings.Contains(found.Problems[0].Fix, text) {
				t.Errorf("%q gave %v, %v; want %q", code, found.Problems, err, text)
			}
		}
	})
}
