package tools_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// The stand-ins in this file speak the four providers' protocols, and refuse what those
// refuse. Each finds 30 things for any query but "nothing", and names the query in their
// titles. Of the pages that they fetch, one that ends in "missing" is not there.

const apiKey = "sk-test-7f3a9c1e5b"

func serve(t *testing.T, routes map[string]http.HandlerFunc) string {
	mux := http.NewServeMux()
	for pattern, handler := range routes {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// endpoint takes only the key, and a JSON body with no members but those of In.
func endpoint[In any](refusal func(reason string) args, handle func(r *http.Request, in In) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		switch err := decoder.Decode(&in); {
		case r.Header.Get("Authorization") != "Bearer "+apiKey:
			answer(w, 401, refusal("Unauthorized: "+r.Header.Get("Authorization")))
		case err != nil || r.Header.Get("Content-Type") != "application/json":
			answer(w, 400, refusal(fmt.Sprint("bad body: ", err)))
		default:
			status, body := handle(r, in)
			if reason, ok := body.(string); ok {
				body = refusal(reason)
			}
			answer(w, status, body)
		}
	}
}

// thing is a page or an image. Every third image is large and tall, and the rest are small and wide.
type thing struct {
	title, url, text string
	width, height    int
}

func find(query string, count int, as func(thing) any) []any {
	found := []any{}
	for i := 1; i <= min(count, 30) && query != "nothing"; i++ {
		t := thing{fmt.Sprint(query, " ", i), fmt.Sprint("https://example.com/", i, "?a&b"), fmt.Sprint("About ", i), 400, 300}
		if i%3 == 0 {
			t.width, t.height = 1000, 1500
		}
		found = append(found, as(t))
	}
	return found
}

func tavily(t *testing.T) string {
	refusal := func(reason string) args { return args{"detail": args{"error": reason}} }
	type search struct {
		Query     string
		Max       int  `json:"max_results"`
		Images    bool `json:"include_images"`
		Described bool `json:"include_image_descriptions"`
	}
	type extract struct {
		URLs   []string
		Format string
	}
	return serve(t, map[string]http.HandlerFunc{
		"POST /search": endpoint(refusal, func(_ *http.Request, in search) (int, any) {
			if in.Query == "" || len([]rune(in.Query)) > 400 || in.Max > 20 {
				return 400, "Invalid query or max_results."
			}
			count, images := cmp.Or(in.Max, 5), []any{}
			if in.Images {
				images = find(in.Query, count, func(t thing) any {
					if in.Described {
						return args{"url": t.url, "description": t.title}
					}
					return t.url
				})
			}
			return 200, args{"query": in.Query, "answer": nil, "images": images, "response_time": 1.2, "results": find(in.Query, count, func(t thing) any {
				return args{"title": t.title, "url": t.url, "content": t.text, "score": 0.8, "raw_content": nil}
			})}
		}),
		"POST /extract": endpoint(refusal, func(_ *http.Request, in extract) (int, any) {
			switch {
			case len(in.URLs) == 0 || !slices.Contains([]string{"", "markdown", "text"}, in.Format):
				return 400, "Invalid urls or format."
			case strings.HasSuffix(in.URLs[0], "missing"):
				return 200, args{"results": []any{}, "failed_results": []args{{"url": in.URLs[0], "error": "404 page not found"}}}
			}
			return 200, args{"results": []args{{"url": in.URLs[0], "title": "Title", "raw_content": "Text of " + in.URLs[0]}}, "failed_results": []any{}}
		}),
	})
}

func firecrawl(t *testing.T) string {
	refusal := func(reason string) args { return args{"success": false, "error": reason} }
	type source struct{ Type string }
	type search struct {
		Query   string
		Limit   int
		Sources []source
	}
	type scrape struct {
		URL     string
		Formats []string
	}
	return serve(t, map[string]http.HandlerFunc{
		"POST /v2/search": endpoint(refusal, func(_ *http.Request, in search) (int, any) {
			switch {
			case in.Query == "" || len([]rune(in.Query)) > 500 || in.Limit < 1 || in.Limit > 100:
				return 400, "Invalid request body"
			case in.Query == "nothing":
				return 200, args{"success": true, "data": args{}}
			case slices.Contains(in.Sources, source{"images"}):
				return 200, args{"success": true, "data": args{"images": find(in.Query, in.Limit, func(t thing) any {
					return args{"title": t.title, "imageUrl": t.url, "imageWidth": t.width, "imageHeight": t.height, "url": "https://example.com/gallery"}
				})}}
			}
			return 200, args{"success": true, "data": args{"web": find(in.Query, in.Limit, func(t thing) any {
				return args{"title": t.title, "url": t.url, "description": t.text, "position": 1}
			})}}
		}),
		"POST /v2/scrape": endpoint(refusal, func(_ *http.Request, in scrape) (int, any) {
			if in.URL == "" || !slices.Contains(in.Formats, "markdown") {
				return 400, "Invalid request body"
			}
			metadata := args{"title": "Title", "sourceURL": in.URL, "statusCode": 200}
			if strings.HasSuffix(in.URL, "missing") {
				metadata["statusCode"] = 404
			}
			return 200, args{"success": true, "data": args{"markdown": "Text of " + in.URL, "metadata": metadata}}
		}),
	})
}

// jina is both s.jina.ai and r.jina.ai, which answer in JSON only when asked to.
func jina(t *testing.T) string {
	refusal := func(reason string) args { return args{"data": nil, "message": reason} }
	type request struct {
		Q, URL string
		Num    int
	}
	return serve(t, map[string]http.HandlerFunc{"POST /{$}": endpoint(refusal, func(r *http.Request, in request) (int, any) {
		switch {
		case r.Header.Get("Accept") != "application/json":
			return 200, []string{"plain text"}
		case strings.HasSuffix(in.URL, "missing"):
			return 200, args{"code": 200, "data": args{"title": "Oops", "content": "Sorry", "warning": "This is a cached snapshot.\nTarget URL returned error 404: Not Found"}}
		case in.URL != "":
			return 200, args{"code": 200, "data": args{"title": "Title", "url": in.URL, "content": "Text of " + in.URL}}
		case in.Q == "" || in.Num > 20:
			return 400, "Validation failed"
		case in.Q == "nothing":
			return 422, "No search results available for query nothing"
		}
		return 200, args{"code": 200, "status": 20000, "data": find(in.Q, cmp.Or(in.Num, 10), func(t thing) any {
			return args{"title": t.title, "url": t.url, "description": t.text, "content": ""}
		})}
	})})
}

// searxng has JSON switched off, as it is when new, under /html-only.
func searxng(t *testing.T) string {
	return serve(t, map[string]http.HandlerFunc{
		"/html-only/search": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Forbidden", http.StatusForbidden) },
		"/search": func(w http.ResponseWriter, r *http.Request) {
			query, failed := r.FormValue("q"), [][]string{}
			if r.FormValue("format") != "json" {
				fmt.Fprint(w, "<!DOCTYPE html>")
				return
			} else if query == "" {
				answer(w, 400, args{"error": "No query"})
				return
			} else if query == "blocked" {
				query, failed = "nothing", [][]string{{"duckduckgo", "CAPTCHA"}}
			}
			answer(w, 200, args{"query": query, "unresponsive_engines": failed, "results": find(query, 30, func(t thing) any {
				if r.FormValue("categories") == "images" {
					return args{
						"title": t.title, "url": "https://example.com/gallery", "img_src": strings.TrimPrefix(t.url, "https:"),
						"thumbnail_src": nil, "resolution": fmt.Sprint(t.width, "×", t.height),
					}
				}
				return args{"title": t.title, "url": t.url, "content": t.text, "engines": []string{"wikipedia"}, "publishedDate": nil}
			})})
		},
	})
}
