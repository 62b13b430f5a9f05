package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
	"github.com/deerflow-wasm/deerflow/pdk"
)

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Content string `json:"content"`
}

// described is a hit as Jina and Firecrawl give it.
type described struct{ Title, URL, Description string }

func hits(all []described) (found []hit) {
	for _, d := range all {
		found = append(found, hit{d.Title, d.URL, d.Description})
	}
	return found
}

type image struct {
	Title     string `json:"title"`
	URL       string `json:"image_url"`
	Thumbnail string `json:"thumbnail_url"`

	width, height int // 0 if the provider does not say
}

func count(asked int) int { return min(cmp.Or(asked, config.MaxResults), wire.MaxResults) }

func webSearch(c *pdk.Call, in wire.WebSearch) (string, error) {
	found, err := providers[config.Provider].search(c, in.Query, count(in.MaxResults))
	for i := range found {
		found[i].Content = excerpt.Head(found[i].Content, wire.MaxHitChars)
	}
	return list(found, count(in.MaxResults)), err
}

// imageSearch narrows the results itself, since no provider has the tool's filters.
func imageSearch(c *pdk.Call, in wire.ImageSearch) (string, error) {
	asked := count(in.MaxResults)
	if in.Size != "" || in.Layout != "" {
		asked = wire.MaxResults
	}
	kind := strings.Replace(in.Type, "line", "line drawing", 1)
	found, err := providers[config.Provider].images(c, strings.TrimSpace(in.Query+" "+kind), asked)
	found = slices.DeleteFunc(found, func(i image) bool { return !strings.HasPrefix(i.URL, "http") || !i.fits(in.Size, in.Layout) })
	for i := range found {
		if !strings.HasPrefix(found[i].Thumbnail, "http") {
			found[i].Thumbnail = found[i].URL
		}
	}
	return list(found, count(in.MaxResults)), err
}

func (i image) fits(size, layout string) bool {
	longer := max(i.width, i.height)
	isWide, isTall := i.width*10 > i.height*11, i.height*10 > i.width*11
	is := map[string]bool{
		"": true, "Small": longer < 500, "Medium": longer >= 500 && longer < 1200, "Large": longer >= 1200, "Wallpaper": longer >= 1920,
		"Wide": isWide, "Tall": isTall, "Square": !isWide && !isTall,
	}
	return longer == 0 || is[size] && is[layout]
}

func list[T any](all []T, most int) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(append([]T{}, all[:min(len(all), most)]...)) // strings always encode
	return strings.TrimSpace(text.String())
}
