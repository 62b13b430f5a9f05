package main

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// searxngAsk gives one page of results: the API takes no count.
func searxngAsk[Result any](c *pdk.Call, query, category string) ([]Result, error) {
	var answer struct {
		Results      []Result
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	// In a URL, the host would take {{secret:…}} in the model's words for a placeholder.
	form := url.Values{"q": {query}, "categories": {category}, "format": {"json"}}
	err := ask(c, pdk.Request{
		Method: "POST", URL: config.BaseURL + "/search",
		Header: pdk.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, Body: []byte(form.Encode()),
	}, &answer)
	if refusal, ok := errors.AsType[statusError](err); ok && refusal.status == 403 {
		return nil, errors.New("searxng answered with the status 403; its operator must add json to search.formats in settings.yml")
	}
	if len(answer.Results) == 0 && len(answer.Unresponsive) > 0 {
		return nil, fmt.Errorf("searxng found nothing, and these of its engines failed: %.300s", fmt.Sprint(answer.Unresponsive))
	}
	return answer.Results, err
}

func searxngSearch(c *pdk.Call, query string, _ int) ([]hit, error) {
	return searxngAsk[hit](c, query, "general")
}

// resolution is as each engine writes it, such as "1920 x 1080" or "1920×1080".
var resolution = regexp.MustCompile(`(\d+)\D+(\d+)`)

func searxngImages(c *pdk.Call, query string, _ int) (images []image, err error) {
	results, err := searxngAsk[struct {
		Title, Resolution string
		Source            string `json:"img_src"`
		Thumbnail         string `json:"thumbnail_src"`
	}](c, query, "images")
	for _, r := range results {
		found := image{Title: r.Title, URL: withScheme(r.Source), Thumbnail: withScheme(r.Thumbnail)}
		if size := resolution.FindStringSubmatch(r.Resolution); size != nil {
			found.width, _ = strconv.Atoi(size[1])
			found.height, _ = strconv.Atoi(size[2])
		}
		images = append(images, found)
	}
	return images, err
}

func withScheme(address string) string {
	if strings.HasPrefix(address, "//") {
		return "https:" + address
	}
	return address
}
