// Package webpage turns HTML into Markdown for a model to read. Whatever a page has to say is
// kept: its navigation is moved to the end, and what Markdown can't show is marked in brackets.
package webpage

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

// maxTags bounds the nodes of a page, of which each takes about a kilobyte to convert.
const maxTags = 400_000

// Read gives the title and the text of a page in UTF-8 that was found at an address.
func Read(page []byte, address *url.URL) (title, markdown string, err error) {
	if bytes.Count(page, []byte("<")) > maxTags {
		return "", "", fmt.Errorf("the page is over the limit of %d tags", maxTags)
	}
	// No script runs here, so what a page has in <noscript> is part of it.
	document, err := html.ParseWithOptions(bytes.NewReader(page), html.ParseOptionEnableScripting(false))
	if err != nil {
		return "", "", err
	}
	if found := first(document, "title"); found != nil {
		title = words(found)
	}
	if found := first(document, "base"); found != nil {
		if moved, err := address.Parse(attribute(found, "href")); err == nil {
			address = moved
		}
	}
	body := first(document, "body")
	if body == nil {
		body = document // a frameset
	}
	for _, child := range dom.AllChildNodes(body) {
		rewrite(child, place{address: address})
	}
	moveNavigation(body)

	tables := &tables{room: maxFilling}
	text, err := newConverter(tables).ConvertNode(body)
	if tables.room < 0 {
		return "", "", errTables
	}
	return title, string(text), err
}

func newConverter(tables *tables) *converter.Converter {
	// A model copies names such as a_b and <T> as it sees them, so nothing is escaped.
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithListEndComment(false),
		),
	))
	// The base plugin always writes < and > as entities, and these two undo exactly that.
	c.Register.TextTransformer(replacing("&", "&amp;"), converter.PriorityEarly)
	c.Register.TextTransformer(replacing("&amp;", "&", "&lt;", "<", "&gt;", ">"), converter.PriorityLate)
	c.Register.RendererFor("table", converter.TagTypeBlock, tables.render, converter.PriorityEarly)
	c.Register.RendererFor(numberedList, converter.TagTypeBlock, renderNumbered, converter.PriorityEarly)
	for _, name := range []string{"caption", "thead", "tbody", "tfoot", "tr", "th", "td"} {
		c.Register.TagType(name, converter.TagTypeBlock, converter.PriorityEarly)
	}
	return c
}

func replacing(pairs ...string) converter.HandleTextTransformFunc {
	replacer := strings.NewReplacer(pairs...)
	return func(_ converter.Context, text string) string { return replacer.Replace(text) }
}

// rendered is the Markdown of what a node holds.
func rendered(ctx converter.Context, n *html.Node) string {
	var text strings.Builder
	ctx.RenderChildNodes(ctx, &text, n)
	return strings.TrimSpace(text.String())
}
