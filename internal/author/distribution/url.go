package distribution

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
)

const maxRedirects = 10

// Get downloads the bundle at an http or https URL. Its errors leave out the
// URL's password and query, which may be credentials.
func (c Client) Get(ctx context.Context, address string) (*Download, error) {
	ctx, cancel := limited(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("the URL is not valid: %w", withoutURL(err))
	}
	u := request.URL
	origin := u.Scheme + "://" + strings.ToLower(u.Host) + u.EscapedPath()
	data, err := c.get(request)
	if err != nil {
		return nil, fmt.Errorf("downloading %s: %w", origin, withoutURL(err))
	}
	if u.RawQuery != "" { // which may be all that tells one publisher's file from another's
		sum := sha256.Sum256([]byte(u.RawQuery))
		origin += fmt.Sprintf("#query-%x", sum[:16])
	}
	return &Download{Name: path.Base(u.Path), Data: data, Origin: origin}, nil
}

func (c Client) get(request *http.Request) ([]byte, error) {
	if err := c.allows(request.URL); err != nil {
		return nil, err
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("there were more than %d redirects", maxRedirects)
		}
		next.Header.Del("Referer") // it has the query
		return c.allows(next.URL)
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return nil, errors.New("it is a web page; give the link of the file itself")
	}
	return readAll(c.counted(response.Body, response.ContentLength), response.ContentLength)
}

func (c Client) allows(u *url.URL) error {
	if u.Scheme == "https" || c.PlainHTTP || isLoopback(u.Hostname()) {
		return nil
	}
	return fmt.Errorf("%s is reached without TLS, so the bundle could be changed on the way; use https, or give --digest or --plain-http", u.Host)
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
