package statetools

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
)

const maxImageBytes = 20 << 20

// ViewImage returns view_image, which reads a picture into the state's viewed images. The
// result's artifact is the picture's path. The middleware of the same name shows it to the model.
func ViewImage(dataDir string) agent.Tool {
	type args struct {
		Path string `json:"image_path" jsonschema_description:"Absolute path of the image, in /mnt/user-data."`
	}
	return agent.NewTool("view_image", "Look at a JPEG, PNG, WebP or GIF file. You see it until the end of this turn.",
		func(_ context.Context, call agent.Call, args args) (agent.Result, error) {
			path, err := filesOf(dataDir, call).Find(args.Path)
			if err != nil {
				return refuse("%v", err)
			}
			file, _, err := filesOf(dataDir, call).Open(path)
			if err != nil {
				return refuse("%v", err)
			}
			defer file.Close()
			data, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
			if err != nil {
				return refuse("%s could not be read", path) // err names the host's path
			}
			if len(data) > maxImageBytes {
				return refuse("%s is over the limit of %d MiB", path, maxImageBytes>>20)
			}
			mimeType := http.DetectContentType(data)
			if !slices.Contains([]string{"image/jpeg", "image/png", "image/webp", "image/gif"}, mimeType) {
				return refuse("%s is not a JPEG, PNG, WebP or GIF image", path)
			}
			artifact, _ := json.Marshal(path) // a string always encodes
			return agent.Result{Text: "The image follows.", Artifact: artifact}, call.Run.Update(agent.Update{
				ViewedImages: map[string]agent.ViewedImage{path: {Base64: base64.StdEncoding.EncodeToString(data), MIMEType: mimeType}},
			})
		})
}
