package main

import (
	"fmt"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// firecrawlAsk gives the data of an answer, which may report a failure under the status 200.
func firecrawlAsk[Data any](c *pdk.Call, path string, body object) (Data, error) {
	var answer struct {
		Success bool
		Error   string
		Data    Data
	}
	err := ask(c, post(path, body), &answer)
	if err == nil && !answer.Success {
		err = fmt.Errorf("firecrawl failed: %.300s", answer.Error)
	}
	return answer.Data, err
}

func firecrawlSearch(c *pdk.Call, query string, count int) ([]hit, error) {
	data, err := firecrawlAsk[struct{ Web []described }](c, "/v2/search", object{"query": query, "limit": count})
	return hits(data.Web), err
}

func firecrawlImages(c *pdk.Call, query string, count int) (images []image, err error) {
	type found struct {
		Title, ImageURL         string
		ImageWidth, ImageHeight int
	}
	data, err := firecrawlAsk[struct{ Images []found }](c, "/v2/search", object{"query": query, "limit": count, "sources": []object{{"type": "images"}}})
	for _, f := range data.Images {
		images = append(images, image{Title: f.Title, URL: f.ImageURL, width: f.ImageWidth, height: f.ImageHeight})
	}
	return images, err
}

func firecrawlFetch(c *pdk.Call, address string) (page, error) {
	data, err := firecrawlAsk[struct {
		Markdown string
		Metadata struct {
			Title      any // a list, if the page has several
			StatusCode int
		}
	}](c, "/v2/scrape", object{"url": address, "formats": []string{"markdown"}})
	if data.Metadata.StatusCode >= 400 {
		return page{}, pageRefused(data.Metadata.StatusCode)
	}
	title, _ := data.Metadata.Title.(string)
	return page{title: title, markdown: data.Markdown}, err
}
