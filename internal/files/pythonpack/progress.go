package pythonpack

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

// Stage is a step in getting Python ready for its first use.
type Stage string

// The stages, in order. The last two are for whoever loads the module to report.
const (
	Downloading Stage = "downloading"
	Unpacking   Stage = "unpacking"
	Compiling   Stage = "compiling"
	// Ready ends a wait, however it went. It has no words.
	Ready Stage = "ready"
)

// Progress is how far an installation has come.
type Progress struct {
	Stage Stage
	// Done and Total are bytes, and are 0 unless Stage is Downloading.
	Done, Total int64
}

// String is a line for the person who waits.
func (p Progress) String() string {
	switch p.Stage {
	case Downloading:
		return fmt.Sprintf("Downloading Python: %d of %d MiB", p.Done>>20, p.Total>>20)
	case Unpacking:
		return "Unpacking Python"
	case Compiling:
		return "Compiling Python, which is done once and takes a minute or two"
	}
	return ""
}

const watchInterval = 250 * time.Millisecond

// watch reports each change until done is closed or ctx ends.
func (i *Installer) watch(ctx context.Context, done <-chan struct{}, report func(Progress)) error {
	var last Progress
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(watchInterval):
		}
		if report == nil {
			continue
		}
		// pip moves each wheel once it has it, so a look at that moment may find fewer bytes.
		if now := i.progress(); now.Stage != "" && (now.Stage != last.Stage || now.Done>>20 > last.Done>>20) {
			last = now
			report(now)
		}
	}
}

// progress is read from the work folder, so it is the same whichever process is installing,
// and needs nothing of pip, whose output differs from version to version.
func (i *Installer) progress() Progress {
	for _, work := range i.entries(workPrefix) {
		if exists(filepath.Join(work, unpackDir)) {
			return Progress{Stage: Unpacking}
		}
		if !exists(filepath.Join(work, downloadDir)) {
			continue
		}
		sizes := map[string]int64{}
		eachFile(work, func(file fs.FileInfo) { sizes[file.Name()] = max(sizes[file.Name()], file.Size()) })
		p := Progress{Stage: Downloading, Total: i.pins.size()}
		for _, w := range i.pins.all() {
			p.Done += min(sizes[w.file], w.size)
		}
		return p
	}
	return Progress{}
}
