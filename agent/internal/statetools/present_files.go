package statetools

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// PresentFiles returns present_files, which adds files in the thread's outputs folder
// to the state's artifacts. dataDir is the folder that holds the threads' files.
func PresentFiles(dataDir string) agent.Tool {
	type args struct {
		Paths []string `json:"filepaths" jsonschema:"minItems=1,maxItems=100" jsonschema_description:"Absolute paths of existing files in /mnt/user-data/outputs."`
	}
	return agent.NewTool("present_files", "Show finished files to the user, who can then open and download them.",
		func(_ context.Context, call agent.Call, args args) (agent.Result, error) {
			var artifacts []string
			for _, name := range args.Paths {
				path, err := threadfiles.Clean(name)
				if err != nil || !strings.HasPrefix(path, threadfiles.Outputs+"/") {
					return refuse("only files in %s can be presented, and %.200q is not one", threadfiles.Outputs, name)
				}
				if path, err = filesOf(dataDir, call).Find(path); err != nil {
					return refuse("%v", err)
				}
				file, _, err := filesOf(dataDir, call).Open(path)
				if err != nil {
					return refuse("%v", err)
				}
				file.Close()
				artifacts = append(artifacts, path)
			}
			// The paths as they were found, since the call may have spelt them otherwise.
			found, _ := json.Marshal(map[string][]string{"files": artifacts}) // Strings always encode.
			return agent.Result{Text: "The files were presented to the user.", Artifact: found}, call.Run.Update(agent.Update{Artifacts: artifacts})
		})
}
