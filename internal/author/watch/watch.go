// Package watch reports which of a few folders and files an author has changed.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
)

// settle is how long files must be left alone: one save can be several events.
const settle = 100 * time.Millisecond

// Watcher watches folders, with all that is in them, and single files.
type Watcher struct {
	events  *fsnotify.Watcher
	targets []target
	ignored []string
}

type target struct {
	given string
	real  string // absolute and free of symlinks, as in events
}

// New starts watching paths, except for what is under the ignored ones.
func New(paths []string, ignored ...string) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &Watcher{events: events}
	for _, path := range ignored {
		w.ignored = append(w.ignored, resolve(path))
	}
	for _, path := range paths {
		t := target{path, resolve(path)}
		w.targets = append(w.targets, t)
		// The parent sees the target replaced, as a build tool or an editor does it.
		_ = events.Add(filepath.Dir(t.real))
		if err := w.addFolders(t); err != nil {
			return nil, errors.Join(err, events.Close())
		}
	}
	return w, nil
}

// Close stops watching.
func (w *Watcher) Close() error { return w.events.Close() }

// Next waits for a change since the last call, and gives the paths that changed,
// as New was given them.
func (w *Watcher) Next(ctx context.Context) ([]string, error) {
	changed := map[target]bool{}
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case err, open := <-w.events.Errors:
			if !open {
				return nil, fsnotify.ErrClosed
			} else if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return nil, err
			}
			for _, t := range w.targets {
				changed[t], settled = true, time.After(settle)
			}
		case event := <-w.events.Events:
			for _, t := range w.targets {
				if event.Op != fsnotify.Chmod && w.concerns(t, event.Name) && !isOwnOutput(event.Name) {
					changed[t], settled = true, time.After(settle)
				}
			}
		case <-settled:
			return w.rewatch(changed)
		}
	}
}

// rewatch takes in folders that are new.
func (w *Watcher) rewatch(changed map[target]bool) (paths []string, err error) {
	for _, t := range w.targets {
		if changed[t] {
			paths = append(paths, t.given)
			err = errors.Join(err, w.addFolders(t))
		}
	}
	return paths, err
}

func (w *Watcher) addFolders(t target) error {
	return filepath.WalkDir(t.real, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if !w.concerns(t, path) {
			return filepath.SkipDir
		}
		if err := w.events.Add(path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil
	})
}

// concerns reports whether path is part of the target, and an author's own file.
func (w *Watcher) concerns(t target, path string) bool {
	inner, ok := within(t.real, path)
	if !ok || inner != "." && slices.ContainsFunc(strings.Split(inner, string(filepath.Separator)), isClutter) {
		return false
	}
	return !slices.ContainsFunc(w.ignored, func(ignored string) bool {
		_, hasPath := within(ignored, path)
		_, hasTarget := within(ignored, t.real)
		return hasPath && !hasTarget
	})
}

func within(folder, path string) (string, bool) {
	inner, err := filepath.Rel(folder, path)
	return inner, err == nil && filepath.IsLocal(inner)
}

// isClutter knows hidden files, editors' backups, logs and other tools' folders.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") ||
		strings.HasSuffix(name, "~") || strings.HasSuffix(name, ".log") || guestbuild.IsClutter(name)
}

// isOwnOutput keeps a log that is redirected into a watched folder from causing
// reloads, which would be logged.
func isOwnOutput(path string) bool {
	file, errFile := os.Stat(path)
	stderr, errStderr := os.Stderr.Stat()
	return errFile == nil && errStderr == nil && os.SameFile(file, stderr)
}

// resolve follows symlinks in as much of the path as exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
