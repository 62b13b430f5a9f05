// Package memory keeps what an agent has learnt about a user from one thread to the next.
//
// A finished turn is stored at once, beside the document. When the user has been quiet for
// a while, a model reads the waiting turns and edits the document. Turns that a crash or a
// failed model left waiting are read after that user's next message.
package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
)

var (
	// ErrNotFound means that no fact has the ID given.
	ErrNotFound = errors.New("no such fact")
	// ErrInvalid means that a fact or a document was refused, and nothing changed.
	ErrInvalid = errors.New("invalid memory")
)

// Store keeps one opaque value for each user and agent name.
type Store interface {
	// LoadMemory returns the value, or nil if there is none.
	LoadMemory(ctx context.Context, userID, agentName string) ([]byte, error)
	// MemoryAgents names the agents that have a value for the user.
	MemoryAgents(ctx context.Context, userID string) ([]string, error)
	// UpdateMemory atomically replaces the value by what change makes of it, or returns
	// change's error. It may call change more than once.
	UpdateMemory(ctx context.Context, userID, agentName string, change func(old []byte) ([]byte, error)) error
}

// Config is the memory section of config.yaml. Start from DefaultConfig.
type Config struct {
	// Enabled switches both learning and injection. The document can be edited regardless.
	Enabled          bool `yaml:"enabled"`
	InjectionEnabled bool `yaml:"injection_enabled"`
	// DebounceSeconds is how long a user must be quiet before their turns are read.
	DebounceSeconds float64 `yaml:"debounce_seconds"`
	MaxFacts        int     `yaml:"max_facts"`
	// FactConfidenceThreshold is the least confidence of a fact that a model may add.
	FactConfidenceThreshold float64 `yaml:"fact_confidence_threshold"`
	MaxInjectionTokens      int     `yaml:"max_injection_tokens"`
}

// DefaultConfig returns DeerFlow's defaults.
func DefaultConfig() Config {
	return Config{Enabled: true, InjectionEnabled: true, DebounceSeconds: 30, MaxFacts: 100, FactConfidenceThreshold: 0.7, MaxInjectionTokens: 2000}
}

// Key names a document. Agent is "" for the lead agent.
type Key struct{ UserID, Agent string }

// Memory is every user's memory. It is safe for concurrent use.
type Memory struct {
	store  Store
	model  agent.Model
	config Config
	logger *slog.Logger

	background context.Context // ends when Close stops waiting
	abort      context.CancelFunc
	closing    chan struct{}
	slots      chan struct{} // one for each extraction under way
	workers    sync.WaitGroup

	mu     sync.Mutex
	nudges map[Key]chan struct{} // the keys that have a worker
}

// New returns the memory kept in store. With a nil model nothing is learnt. Call Close.
func New(store Store, model agent.Model, config Config, logger *slog.Logger) *Memory {
	defaults := DefaultConfig()
	config.MaxFacts = cmp.Or(config.MaxFacts, defaults.MaxFacts)
	config.MaxInjectionTokens = cmp.Or(config.MaxInjectionTokens, defaults.MaxInjectionTokens)
	m := &Memory{
		store: store, model: model, config: config, logger: cmp.Or(logger, slog.Default()),
		closing: make(chan struct{}), slots: make(chan struct{}, maxExtractions), nudges: map[Key]chan struct{}{},
	}
	m.background, m.abort = context.WithCancel(context.Background())
	return m
}

// formatVersion is the version of stored. Raise it when older code would misread one.
const formatVersion = 1

type stored struct {
	Format   int      `json:"format"`
	Document Document `json:"document"`
	Waiting  []turn   `json:"waiting,omitempty"`
}

func decode(data []byte) (stored, error) {
	var s stored
	var err error
	if len(data) > 0 {
		err = json.Unmarshal(data, &s)
	}
	if s.Format > formatVersion {
		err = fmt.Errorf("it has format %d, and this version of deerflow reads up to %d: upgrade deerflow", s.Format, formatVersion)
	}
	if err != nil {
		return stored{}, fmt.Errorf("read memory: %w", err)
	}
	s.normalise()
	return s, nil
}

func (s *stored) normalise() {
	s.Format, s.Document.Version = formatVersion, documentVersion
	if s.Document.Facts == nil {
		s.Document.Facts = []Fact{}
	}
}

func (m *Memory) load(ctx context.Context, key Key) (stored, error) {
	data, err := m.store.LoadMemory(ctx, key.UserID, key.Agent)
	if err != nil {
		return stored{}, err
	}
	return decode(data)
}

func (m *Memory) update(ctx context.Context, key Key, change func(*stored) error) (Document, error) {
	var s stored
	err := m.store.UpdateMemory(ctx, key.UserID, key.Agent, func(old []byte) (_ []byte, err error) {
		if s, err = decode(old); err != nil {
			return nil, err
		}
		if err := change(&s); err != nil {
			return nil, err
		}
		s.normalise()
		return json.Marshal(s)
	})
	if err != nil {
		return Document{}, err
	}
	return s.Document, nil
}
