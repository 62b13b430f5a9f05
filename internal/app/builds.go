package app

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
)

// maxBuildMessage is more of a compiler's output than anyone reads in a page. The terminal has it all.
const maxBuildMessage = 16 << 10

// Builds carries the state of the builds of `run --dev` to the pages that are open. It is safe for
// concurrent use. A nil one stands for a server that watches nothing.
type Builds struct {
	mu       sync.Mutex
	revision string
	building map[string]bool
	failures map[string]string
	changes  *Changes // nil until the app is open
}

// BuildReport is the builds at one moment.
type BuildReport struct {
	Watching bool `json:"watching"`
	// Revision changes when new plugins have loaded, and when the server starts again.
	Revision string         `json:"revision"`
	Building []string       `json:"building"`
	Failures []BuildFailure `json:"failures"`
}

// BuildFailure is why a source's latest version did not build or load.
type BuildFailure struct {
	Source  string `json:"source"`
	Message string `json:"message"`
}

// NewBuilds returns a state in which nothing has been built.
func NewBuilds() *Builds {
	return &Builds{revision: rand.Text(), building: map[string]bool{}, failures: map[string]string{}}
}

// Begin says that a source has changed, and is being built.
func (s *Builds) Begin(source string) {
	s.mu.Lock()
	defer s.unlockChanged()
	s.building[source] = true
	delete(s.failures, source)
}

// Fail says that a source did not build or load.
func (s *Builds) Fail(source string, err error) {
	s.mu.Lock()
	defer s.unlockChanged()
	delete(s.building, source)
	message := err.Error()
	s.failures[source] = message[:min(len(message), maxBuildMessage)]
}

// Loaded says that a source's new version is serving.
func (s *Builds) Loaded(source string) {
	s.mu.Lock()
	defer s.unlockChanged()
	delete(s.building, source)
	delete(s.failures, source)
	s.revision = rand.Text()
}

func (s *Builds) unlockChanged() {
	defer s.mu.Unlock()
	if s.changes != nil {
		s.changes.Announce(TopicPlugins, Everyone)
	}
}

func (s *Builds) announceTo(changes *Changes) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.changes = changes
	}
}

// Report lists the sources by name. Its lists are never nil.
func (s *Builds) Report() BuildReport {
	r := BuildReport{Building: []string{}, Failures: []BuildFailure{}}
	if s == nil {
		return r
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Watching, r.Revision = true, s.revision
	r.Building = append(r.Building, slices.Sorted(maps.Keys(s.building))...)
	for _, source := range slices.Sorted(maps.Keys(s.failures)) {
		r.Failures = append(r.Failures, BuildFailure{source, s.failures[source]})
	}
	return r
}
