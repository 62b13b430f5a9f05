package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// An isolated plugin's module runs in a frame of no origin, which sends no cookies. So the frame's
// two routes take a signed token in the path. It names no user, and gives only one revision of one
// plugin's browser code, which any user may download anyway.
//
// The page may frame nothing but framesPath. A frame may load nothing but frameScript, and what is
// under its own token in frameAssetsPath.
const (
	framesPath      = "/api/plugin-frames/"
	frameAssetsPath = "/api/plugin-assets/"
	frameScript     = "/static/frame.js"
	inlineEntry     = "module.mjs"
	frameKeyName    = "frame-tokens"
)

// framePolicy takes the script's URL and the assets'. With a nonce in their place, import() could reach any host.
const framePolicy = "sandbox allow-scripts allow-forms allow-modals allow-downloads; default-src 'none'; " +
	"script-src %[1]s %[2]s blob: 'wasm-unsafe-eval'; style-src %[2]s 'unsafe-inline'; img-src %[2]s data: blob:; " +
	"font-src %[2]s data: blob:; connect-src %[2]s; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

const frameDocument = `<!doctype html><html lang="en"><meta charset="utf-8"><title>%s</title>` +
	`<style>body{margin:0;background:var(--background);color:var(--foreground);font:.875rem/1.5 var(--font)}</style>` +
	`<main></main><script src="%s"></script></html>`

// frameView has the paths of a plugin's frame and of its entry module.
type frameView struct {
	Document string `json:"document"`
	Entry    string `json:"entry"`
}

// frameFor gives a token that outlasts the session of the page that asks. It stays the same
// for a day, so that browsers can cache the assets.
func frameFor(key []byte, declared *bundle.Contribution, sessionEnd time.Time) *frameView {
	const day = 24 * time.Hour
	expires := sessionEnd.Truncate(day).Add(day).Unix()
	place := declared.Namespace + "/" + frameToken(key, declared, expires)
	entry := declared.Frontend.Entry
	if declared.Frontend.Transport == bundle.Inline {
		entry = inlineEntry
	}
	return &frameView{Document: framesPath + place, Entry: frameAssetsPath + place + "/" + entry}
}

func frameToken(key []byte, declared *bundle.Contribution, expires int64) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s %s %d", declared.Namespace, declared.Frontend.Revision, expires)
	return strconv.FormatInt(expires, 10) + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// framed returns the plugin that the call's token is for. Every failure is the same one,
// so a stranger cannot tell which plugins are installed.
func (s *Server) framed(c *call) (*bundle.Contribution, error) {
	key, err := s.app.Store.Secret(c.ctx, frameKeyName)
	if err != nil {
		return nil, err
	}
	token := c.param("token")
	digits, _, _ := strings.Cut(token, ".")
	expires, err := strconv.ParseInt(digits, 10, 64)
	if p, ok := s.app.Registry.Plugin(c.param("namespace")); ok && err == nil && time.Now().Unix() < expires {
		declared := p.Contribution()
		if declared.Frontend != nil && hmac.Equal([]byte(token), []byte(frameToken(key, declared, expires))) {
			return declared, nil
		}
	}
	return nil, errNoAsset
}

func (s *Server) pluginFrame(c *call) error {
	declared, err := s.framed(c)
	if err != nil {
		return err
	}
	origin, prefix := c.base()
	assets := origin + prefix + frameAssetsPath + declared.Namespace + "/" + c.param("token") + "/"
	c.setHeader("Content-Security-Policy", fmt.Sprintf(framePolicy, origin+prefix+frameScript, assets))
	c.setHeader("Referrer-Policy", "no-referrer")
	c.setHeader("X-Dns-Prefetch-Control", "off")
	// The policy has no word for WebRTC or for looking up a name. A redirect is allowed since the policy checks its target.
	c.setHeader("Connection-Allowlist", "(response-origin);webrtc=block;redirects=allow")
	document := fmt.Sprintf(frameDocument, html.EscapeString(declared.Title), html.EscapeString(prefix+frameScript))
	c.send(http.StatusOK, "text/html; charset=utf-8", []byte(document))
	return nil
}

// frameAsset is the only route that a document of no origin may read.
func (s *Server) frameAsset(c *call) error {
	declared, err := s.framed(c)
	if err != nil {
		return err
	}
	// Not "*", which browsers refuse for crossorigin="use-credentials".
	c.setHeader("Access-Control-Allow-Origin", "null")
	c.setHeader("Access-Control-Allow-Credentials", "true")
	name := c.param("path")
	asset, ok := declared.Frontend.Files[name]
	if declared.Frontend.Transport == bundle.Inline {
		asset, ok = bundle.Asset{MediaType: scriptType, Data: declared.Frontend.Code}, name == inlineEntry
	}
	if !ok {
		return errNoAsset
	}
	return sendAsset(c, asset)
}
