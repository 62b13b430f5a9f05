package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/wire"
	"github.com/deerflow-wasm/deerflow/internal/excerpt"
	"github.com/deerflow-wasm/deerflow/pdk"
)

type page struct{ title, markdown string }

func webFetch(c *pdk.Call, in wire.WebFetch) (string, error) {
	address := strings.ReplaceAll(strings.TrimSpace(in.URL), " ", "%20")
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%.200q is not an address that starts with http:// or https://", in.URL)
	}
	p, err := providers[config.Provider].fetch(c, address)
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(p.markdown)
	if text == "" {
		return "", errors.New("the page has no text; it may need JavaScript or a login")
	}
	if p.title != "" && !strings.HasPrefix(text, "# ") {
		text = "# " + p.title + "\n\n" + text
	}
	if length := utf8.RuneCountInString(text); length > config.MaxChars {
		note := fmt.Sprintf("\n[Truncated: the page has %d characters.]", length)
		text = excerpt.Head(text, config.MaxChars-len(note)) + note
	}
	return text, nil
}

func pageRefused(status int) error { return fmt.Errorf("the page answered with the status %d", status) }

// fetchDirectly leaves the rule on addresses to the host, which checks each one dialled.
func fetchDirectly(c *pdk.Call, address string) (page, error) {
	response, err := c.Fetch(pdk.Request{URL: address, Timeout: config.Timeout, Header: pdk.Header{
		"User-Agent": {"Mozilla/5.0 (compatible; deerflow)"}, "Accept": {"text/html, text/markdown, */*;q=0.5"},
	}})
	switch {
	case errors.Is(err, pdk.ErrDenied):
		return page{}, fmt.Errorf("only public addresses can be fetched (%w)", err)
	case err != nil:
		return page{}, err
	case response.Status >= 300:
		return page{}, pageRefused(response.Status)
	case len(response.Body) == 0:
		return page{}, nil
	}
	contentType := strings.ToLower(response.Header.Get("Content-Type"))
	kind, _, _ := strings.Cut(contentType, ";")
	isHTML := kind == "" || strings.Contains(kind, "html")
	if !isHTML && !strings.HasPrefix(kind, "text/") && !strings.HasSuffix(kind, "json") && !strings.HasSuffix(kind, "xml") {
		return page{}, fmt.Errorf("the address has a file of the type %.80s, not a page or text", kind)
	}
	// With no declared encoding, the library judges by the first kilobyte alone.
	encoding, name, _ := charset.DetermineEncoding(response.Body, contentType)
	if name == "windows-1252" && utf8.Valid(response.Body) {
		encoding = unicode.UTF8
	}
	body := transform.NewReader(bytes.NewReader(response.Body), unicode.BOMOverride(encoding.NewDecoder()))
	if isHTML {
		return article(body, response.URL)
	}
	text, err := io.ReadAll(body)
	return page{markdown: string(text)}, err
}

// article gives a page's main content, without its menus and scripts.
func article(body io.Reader, address string) (page, error) {
	document, err := html.Parse(body)
	if err != nil {
		return page{}, err
	}
	location, err := url.Parse(address)
	if err != nil {
		return page{}, err
	}
	parser := readability.NewParser()
	found, err := parser.ParseAndMutate(document, location)
	if err != nil || found.Node == nil {
		return page{}, err
	}
	dropInlineImages(found.Node)
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	)).ConvertNode(found.Node)
	return page{found.Title(), string(markdown)}, err
}

// dropInlineImages removes data: addresses, one of which could fill the whole result.
func dropInlineImages(top *html.Node) {
	for node := range top.Descendants() {
		for i, attribute := range node.Attr {
			if attribute.Key == "src" && strings.HasPrefix(attribute.Val, "data:") {
				node.Attr[i].Val = ""
			}
		}
	}
}
