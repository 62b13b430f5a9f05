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
	previewScript   = "/static/preview.js"
	inlineEntry     = "module.mjs"
	frameKeyName    = "frame-tokens"
)

// frameBoot is the only script that a frame's markup may run, and it loads the others. It takes WebRTC
// away, which no policy does in a browser without Connection-Allowlist. A frame within the frame has
// a new global object, but inherits frameBootPolicy, so it too can run nothing before this.
const frameBoot = `for(const name of Object.getOwnPropertyNames(window))if(/^(webkit|moz)?RTC/.test(name))` +
	`Object.defineProperty(window,name,{value:undefined,writable:false,configurable:false});` +
	`document.head.append(Object.assign(document.createElement("script"),{src:document.currentScript.dataset.src}))`

var frameBootHash = func() string {
	sum := sha256.Sum256([]byte(frameBoot))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}()

// frameBootPolicy says what may start a script, and a frame's other policy says where one may come from. Both must agree.
var frameBootPolicy = "script-src-elem " + frameBootHash + " 'strict-dynamic'; script-src-attr 'none'"

const frameSandbox = "sandbox allow-scripts allow-forms allow-modals allow-downloads; default-src 'none'; " +
	"form-action 'none'; base-uri 'none'; "

// framePolicy takes the scripts that start a frame, and the assets' URL. With a nonce in their place, import() could reach any host.
const framePolicy = frameSandbox + "script-src %[1]s %[2]s blob: 'wasm-unsafe-eval'; style-src %[2]s 'unsafe-inline'; " +
	"img-src %[2]s data: blob:; font-src %[2]s data: blob:; connect-src %[2]s"

// previewPolicy is for an HTML file, which brings all that it needs with it.
const previewPolicy = frameSandbox + "script-src %s data: blob: 'unsafe-eval'; style-src data: blob: 'unsafe-inline'; " +
	"img-src data: blob:; font-src data: blob:; media-src data: blob:; connect-src data: blob:"

const frameBody = `<style>body{margin:0;background:var(--background);color:var(--foreground);font:.875rem/1.5 var(--font)}</style><main></main>`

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
	policy := fmt.Sprintf(framePolicy, frameBootHash+" "+origin+prefix+frameScript, assets)
	s.sendFrame(c, policy, declared.Title, frameBody, prefix+frameScript)
	return nil
}

// previewFrame is empty, and the same for everyone. The page that frames it posts it the file to run.
func (s *Server) previewFrame(c *call) error {
	origin, prefix := c.base()
	s.sendFrame(c, fmt.Sprintf(previewPolicy, frameBootHash+" "+origin+prefix+previewScript), "Preview", "", prefix+previewScript)
	return nil
}

func (s *Server) sendFrame(c *call, policy, title, body, script string) {
	policy += "; frame-ancestors 'self' " + s.edge().Twin(c.visit)
	c.Writer.Header()["Content-Security-Policy"] = []string{policy, frameBootPolicy}
	c.setHeader("Referrer-Policy", "no-referrer")
	c.setHeader("X-Dns-Prefetch-Control", "off")
	// The policy has no word for WebRTC or for looking up a name. A redirect is allowed since the policy checks its target.
	c.setHeader("Connection-Allowlist", "(response-origin);webrtc=block;redirects=allow")
	document := fmt.Sprintf(`<!doctype html><html lang="en"><meta charset="utf-8"><title>%s</title>%s<script data-src="%s">%s</script></html>`,
		html.EscapeString(title), body, html.EscapeString(script), frameBoot)
	c.send(http.StatusOK, "text/html; charset=utf-8", []byte(document))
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
