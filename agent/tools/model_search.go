package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// ModelSearch returns web_search, in the group web, on the search of a model's provider: see
// [model.Search]. It takes and gives the same as [WebSearch]. Of w, only MaxResults and Timeout count,
// and Timeout is two minutes by default, since a model reads the pages.
func ModelSearch(search model.SearchFunc, w WebOptions) agent.Tool {
	tool := agent.NewTool("web_search", webSearchDescription, func(ctx context.Context, _ agent.Call, args wire.WebSearch) (agent.Result, error) {
		limited, cancel := context.WithTimeout(ctx, cmp.Or(w.Timeout, 2*time.Minute))
		defer cancel()
		pages, err := search(limited, args.Query)
		if ctx.Err() != nil {
			return agent.Result{}, ctx.Err()
		} else if err != nil {
			return builtin.Failed(fmt.Errorf("the search of the model's provider failed: %w. If that goes on, "+
				"the operator can allow web search for this key, or set a search provider's, such as TAVILY_API_KEY", err)), nil
		}
		pages = append([]model.Page{}, pages[:min(len(pages), cmp.Or(args.MaxResults, w.MaxResults, 5), wire.MaxResults)]...)
		for i := range pages {
			pages[i].Content = excerpt.Head(pages[i].Content, wire.MaxHitChars)
		}
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(pages)
		return agent.Result{Text: strings.TrimSpace(text.String())}, err
	})
	tool.Group = "web"
	return vouching(tool, false)
}
