package edge

import (
	"net/http"
	"slices"
)

// Share lets a page of one of Origins read the answer to a request. It reports
// whether the request was a preflight, which it has then answered.
func (r Rules) Share(w http.ResponseWriter, request *http.Request) (answered bool) {
	if len(r.Origins) == 0 {
		return false
	}
	header, origin := w.Header(), request.Header.Get("Origin")
	header.Add("Vary", "Origin")
	if !slices.Contains(r.Origins, origin) {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Allow-Credentials", "true")
	if request.Method != http.MethodOptions {
		header.Set("Access-Control-Expose-Headers", "Content-Disposition, Content-Location, Location, Retry-After, X-Csrf-Token, X-Request-Id")
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", request.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}
