package main

import "github.com/deerflow-wasm/deerflow/pdk"

func jinaSearch(c *pdk.Call, query string, count int) ([]hit, error) {
	request := post("/", object{"q": query, "num": count})
	request.Header["X-Respond-With"] = []string{"no-content"} // or it reads every page too
	var answer struct{ Data []described }
	err := ask(c, request, &answer)
	return hits(answer.Data), err
}

func jinaFetch(c *pdk.Call, address string) (page, error) {
	var answer struct {
		Data struct{ Title, Content string }
	}
	err := ask(c, post("/", object{"url": address}), &answer)
	return page{answer.Data.Title, answer.Data.Content}, err
}
