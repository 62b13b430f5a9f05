package main

import (
	"fmt"

	"github.com/deerflow-wasm/deerflow/pdk"
)

func tavilySearch(c *pdk.Call, query string, count int) ([]hit, error) {
	var answer struct{ Results []hit }
	err := ask(c, post("/search", object{"query": query, "max_results": count}), &answer)
	return answer.Results, err
}

func tavilyImages(c *pdk.Call, query string, count int) (images []image, err error) {
	var answer struct {
		Images []struct{ URL, Description string }
	}
	err = ask(c, post("/search", object{
		"query": query, "max_results": count, "include_images": true, "include_image_descriptions": true,
	}), &answer)
	for _, found := range answer.Images {
		images = append(images, image{Title: found.Description, URL: found.URL})
	}
	return images, err
}

func tavilyFetch(c *pdk.Call, address string) (page, error) {
	var answer struct {
		Results []struct {
			Title   string
			Content string `json:"raw_content"`
		}
		Failed []struct{ Error string } `json:"failed_results"`
	}
	switch err := ask(c, post("/extract", object{"urls": []string{address}, "format": "markdown"}), &answer); {
	case len(answer.Failed) > 0:
		return page{}, fmt.Errorf("tavily could not read the page: %.300s", answer.Failed[0].Error)
	case len(answer.Results) == 0:
		return page{}, err
	}
	return page{title: answer.Results[0].Title, markdown: answer.Results[0].Content}, nil
}
