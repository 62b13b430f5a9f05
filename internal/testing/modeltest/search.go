package modeltest

import "fmt"

// A Page is a result of a provider's own web search. One with no Quote is found and not cited.
type Page struct{ Title, URL, Quote string }

// searchBlocks are Anthropic's: see WebSearchResultBlock and CitationsWebSearchResultLocation in its SDK.
func searchBlocks(pages []Page, block func(start object, deltas ...object)) {
	results := []object{}
	for _, p := range pages {
		results = append(results, object{"type": "web_search_result", "title": p.Title, "url": p.URL, "encrypted_content": Sign(p.Quote), "page_age": nil})
	}
	block(object{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": object{}})
	block(object{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": results})
	for _, p := range pages {
		if p.Quote != "" {
			citation := object{"type": "web_search_result_location", "title": p.Title, "url": p.URL, "cited_text": p.Quote, "encrypted_index": "x"}
			block(object{"type": "text", "text": "", "citations": []object{}},
				object{"type": "citations_delta", "citation": citation}, object{"type": "text_delta", "text": "So it says."})
		}
	}
}

// searchItems are OpenAI's: see ResponseFunctionWebSearch and ResponseOutputTextAnnotationURLCitation in its SDK.
func searchItems(pages []Page) (call, message object) {
	sources, annotations, text := []object{}, []object{}, ""
	for _, p := range pages {
		sources = append(sources, object{"type": "url", "url": p.URL})
		if p.Quote != "" {
			marked := p.URL + "?utm_source=openai"
			text += p.Quote + " "
			start := len([]rune(text))
			text += fmt.Sprintf("([%s](%s))", p.Title, marked)
			annotations = append(annotations, object{"type": "url_citation", "title": p.Title, "url": marked, "start_index": start, "end_index": len([]rune(text))})
			text += "\n\n"
		}
	}
	return object{"status": "completed", "action": object{"type": "search", "sources": sources}},
		object{"status": "completed", "content": []object{{"type": "output_text", "text": text, "annotations": annotations}}}
}
