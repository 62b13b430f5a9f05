package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

const (
	pageSize      = 20
	excerptLength = 400 // in characters; with pageSize, it keeps a result under a tool's 64 KiB
)

type search struct {
	Repository string   `json:"repository" max:"140" description:"The repository, as owner/name."`
	State      string   `json:"state,omitempty" enum:"open,closed,all" description:"The default is open."`
	Labels     []string `json:"labels,omitempty" max:"10" description:"Only issues that have all of these labels."`
	Page       int      `json:"page,omitempty" min:"1" description:"The next_page of an earlier result."`
}

type page struct {
	Issues   []issue `json:"issues"`
	NextPage int     `json:"next_page,omitempty"`
	// Error is in the result because the model never sees the text of a handler's error.
	Error string `json:"error,omitempty"`
}

type issue struct {
	Number  int      `json:"number"`
	Title   string   `json:"title"`
	State   string   `json:"state"`
	Author  string   `json:"author"`
	Labels  []string `json:"labels,omitempty"`
	URL     string   `json:"url"`
	Excerpt string   `json:"excerpt"`
}

func listIssues(c *pdk.Call, in search) (page, error) {
	owner, name, _ := strings.Cut(in.Repository, "/")
	if !isName(owner) || !isName(name) {
		return page{}, pdk.Invalid("the repository %q is not owner/name", in.Repository)
	}
	number := max(in.Page, 1)
	query := url.Values{"state": {cmp.Or(in.State, "open")}, "per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(number)}}
	if len(in.Labels) > 0 {
		query.Set("labels", strings.Join(in.Labels, ","))
	}
	header := pdk.Header{"Accept": {"application/vnd.github+json"}}
	if slices.Contains(c.Grants().Secrets, tokenName) {
		header["Authorization"] = []string{"Bearer " + pdk.Secret(tokenName)}
	}
	response, err := c.Fetch(pdk.Request{
		URL:     strings.TrimRight(c.Settings().String("api_url"), "/") + "/repos/" + in.Repository + "/issues?" + query.Encode(),
		Header:  header,
		Timeout: 15 * time.Second,
	})
	if err != nil {
		return page{}, err
	}
	if response.Status != 200 {
		var refusal struct{ Message string }
		_ = json.Unmarshal(response.Body, &refusal) // a proxy's error page has no message
		return page{Issues: []issue{}, Error: fmt.Sprintf("GitHub answered %d: %.200s", response.Status, refusal.Message)}, nil
	}

	var result page
	if strings.Contains(response.Header.Get("Link"), `rel="next"`) {
		result.NextPage = number + 1
	}
	result.Issues, err = summarise(response.Body)
	return result, err
}

// isName keeps the model's text from changing the request's path.
func isName(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return strings.Trim(text, ".") != "" && strings.Trim(text, allowed) == ""
}

func summarise(body []byte) ([]issue, error) {
	var listed []struct {
		Number             int
		Title, State, Body string
		HTMLURL            string `json:"html_url"`
		User               struct{ Login string }
		Labels             []struct{ Name string }
		PullRequest        *struct{} `json:"pull_request"`
	}
	if err := json.Unmarshal(body, &listed); err != nil {
		return nil, fmt.Errorf("GitHub's list of issues: %w", err)
	}
	issues := []issue{}
	for _, item := range listed {
		if item.PullRequest != nil { // to this API, a pull request is an issue
			continue
		}
		next := issue{
			Number: item.Number, Title: item.Title, State: item.State, Author: item.User.Login,
			URL: item.HTMLURL, Excerpt: fmt.Sprintf("%.*s", excerptLength, item.Body),
		}
		for _, label := range item.Labels {
			next.Labels = append(next.Labels, label.Name)
		}
		issues = append(issues, next)
	}
	return issues, nil
}
