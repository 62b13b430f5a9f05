package gateway

import (
	_ "embed"
	"net/http"
	"sync"

	"github.com/goccy/go-yaml"
)

//go:embed openapi.yaml
var openAPIText []byte

var openAPI = sync.OnceValues(func() ([]byte, error) { return yaml.YAMLToJSON(openAPIText) })

func serveOpenAPI(c *call) error {
	document, err := openAPI()
	if err == nil {
		c.send(http.StatusOK, "application/json", document)
	}
	return err
}
