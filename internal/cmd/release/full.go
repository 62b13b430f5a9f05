package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

// pythonMembers are what a full archive has besides the rest: the Python pack and its terms.
// The pack is downloaded unless the file is there already, and is checked either way.
func pythonMembers(file string) ([]member, error) {
	if _, err := os.Stat(file); err != nil {
		log.Print("downloading Python to ", file)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return nil, err
		}
		if err := pythonpack.Download(context.Background(), file, nil); err != nil {
			return nil, err
		}
	}
	texts, err := pythonpack.Licences(file)
	if err != nil {
		return nil, fmt.Errorf("%w\ndelete the file to download it again", err)
	}
	pack, err := os.ReadFile(file)
	return []member{{pythonpack.FileName, 0o644, pack}, {"PYTHON_LICENSES.txt", 0o644, notices(pythonpack.FileName, texts)}}, err
}
