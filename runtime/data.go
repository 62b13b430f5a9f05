package runtime

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/files/blockfs"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// dataSetup is what a plugin's start-up did in its scratch /data, and so must do in each user's.
type dataSetup struct {
	// version stands for the code and its config. It is empty if start-up wrote nothing.
	version string
	// keepsOpen means that the guest's memory holds an open file, and perhaps some of its content.
	// No snapshot of that can serve another folder, so each call starts up on its caller's.
	keepsOpen bool
}

func dataSetupOf(scratch *blockfs.FS, b *bundle.Bundle, install []byte) dataSetup {
	setup := dataSetup{keepsOpen: scratch.OpenFiles() > 0}
	if scratch.Mutated() && !setup.keepsOpen {
		setup.version = versionOf(b, install)
	}
	return setup
}

// versionOf does not go by the declared version, which an author may not have raised.
func versionOf(b *bundle.Bundle, install []byte) string {
	hash := sha256.New()
	add := func(part []byte) {
		hash.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		hash.Write(part)
	}
	add(install)
	add(b.Wasm())
	if source := b.Source(); source != nil {
		for _, name := range slices.Sorted(maps.Keys(source.Files)) {
			add([]byte(name))
			add(source.Files[name])
		}
	}
	return string(hash.Sum(nil))
}

// openData gives the caller's /data. A folder that this version has not set up gets its start-up
// first, in the same transaction. That waits for the first use, so that other calls pay nothing.
func (h *callHost) openData() (*blockfs.FS, error) {
	if h.data != nil || h.dataErr != nil {
		return h.data, h.dataErr
	}
	files, err := h.Data(h.ctx)
	if err == nil && h.plugin != nil && h.plugin.setup.version != "" {
		err = h.setUp(files)
	}
	if err != nil {
		h.dataErr = err
		return nil, err
	}
	h.data = files
	return files, nil
}

func (h *callHost) setUp(files *blockfs.FS) error {
	version := h.plugin.setup.version
	if stamp, err := files.Stamp(); err != nil || stamp == version {
		return err
	}
	if err := h.guest.StartAgain(h.ctx, h.forStartUp(files)); err != nil {
		return fmt.Errorf("starting again on the user's /data, which may hold an earlier version's files: %w", err)
	}
	return files.SetStamp(version)
}

// forStartUp gives a host with no more power than start-up ever has, but with the caller's /data.
func (h *callHost) forStartUp(files *blockfs.FS) *callHost {
	return &callHost{Session: h.BeginInstall(), ctx: h.ctx, data: files}
}

// Returned releases the locks of the files that the guest left open. Once the sandbox has closed those, nothing tells which they were.
func (h *callHost) Returned() {
	if h.data != nil {
		h.data.CloseAll()
	}
}

// call runs an export. If /data could not be opened the call fails, whatever the guest made of that.
func (h *callHost) call(export string, input []byte) (sandbox.Result, error) {
	if h.plugin.setup.keepsOpen {
		files, err := h.openData()
		if err != nil {
			return sandbox.Result{}, err
		}
		return h.guest.StartAndCall(h.ctx, h.forStartUp(files), export, input, h)
	}
	result, err := h.guest.Call(h.ctx, export, input, h)
	if h.dataErr != nil {
		return sandbox.Result{}, h.dataErr
	}
	return result, err
}
