package deerflow

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
)

// Memory is what an agent remembers about one user. Its JSON is DeerFlow's
// export format. Times are RFC 3339, or empty for never.
type Memory struct {
	Version     string        `json:"version"`
	LastUpdated string        `json:"lastUpdated"`
	User        MemoryUser    `json:"user"`
	History     MemoryHistory `json:"history"`
	Facts       []Fact        `json:"facts"`
}

// MemoryUser is who the user is now.
type MemoryUser struct {
	WorkContext     MemorySection `json:"workContext"`
	PersonalContext MemorySection `json:"personalContext"`
	TopOfMind       MemorySection `json:"topOfMind"`
}

// MemoryHistory is what the user has done, the latest first.
type MemoryHistory struct {
	RecentMonths       MemorySection `json:"recentMonths"`
	EarlierContext     MemorySection `json:"earlierContext"`
	LongTermBackground MemorySection `json:"longTermBackground"`
}

// MemorySection is a short text on one side of the user's life.
type MemorySection struct {
	Summary   string `json:"summary"`
	UpdatedAt string `json:"updatedAt"`
}

// Fact is one thing known about a user.
type Fact struct {
	ID       string `json:"id"`
	Content  string `json:"content"`
	Category string `json:"category"`
	// Confidence is from 0 to 1.
	Confidence float64 `json:"confidence"`
	CreatedAt  string  `json:"createdAt"`
	// Source is the ID of the thread that the fact came from, or "manual" if the user wrote or corrected it.
	Source string `json:"source"`
}

// FactChange is the writable part of a fact. What is empty or nil keeps its
// value, which for a new fact is the category "context" and the confidence 0.5.
type FactChange struct {
	Content    string
	Category   string
	Confidence *float64
}

// Memory returns the user's memory. It always reads the store, so there is
// nothing to reload.
func (c *Client) Memory(ctx context.Context) (Memory, error) {
	var m Memory
	export, err := c.ExportMemory(ctx)
	if err == nil {
		err = json.Unmarshal(export, &m)
	}
	return m, err
}

// ExportMemory returns the user's memory as JSON.
func (c *Client) ExportMemory(ctx context.Context) ([]byte, error) {
	document, err := c.onMemory(ctx, func(key memory.Key) (memory.Document, error) { return c.app.Memory.Get(ctx, key) })
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(document, "", "  ")
}

// ImportMemory replaces the user's memory by an export, ours or DeerFlow's.
func (c *Client) ImportMemory(ctx context.Context, export []byte) error {
	export, err := unicode.UTF8BOM.NewDecoder().Bytes(export)
	if err != nil {
		return err
	}
	var document memory.Document
	if err := json.Unmarshal(export, &document); err != nil {
		return fmt.Errorf("%w: %w", memory.ErrInvalid, err)
	}
	_, err = c.onMemory(ctx, func(key memory.Key) (memory.Document, error) { return c.app.Memory.Import(ctx, key, document) })
	return err
}

// ClearMemory has every agent forget all about the user. With [WithAgent], only that one does.
func (c *Client) ClearMemory(ctx context.Context) error {
	_, err := c.onMemory(ctx, func(key memory.Key) (memory.Document, error) { return c.app.Memory.Clear(ctx, key) })
	return err
}

// AddFact adds to the user's memory. If that is full it refuses, and drops no other fact.
func (c *Client) AddFact(ctx context.Context, fact FactChange) (Fact, error) {
	document, err := c.onMemory(ctx, func(key memory.Key) (memory.Document, error) { return c.app.Memory.AddFact(ctx, key, fact.stored()) })
	if err != nil {
		return Fact{}, err
	}
	return Fact(document.Facts[len(document.Facts)-1]), nil
}

// UpdateFact changes the fact with the given ID.
func (c *Client) UpdateFact(ctx context.Context, id string, change FactChange) error {
	_, err := c.onMemory(ctx, func(key memory.Key) (memory.Document, error) {
		return c.app.Memory.UpdateFact(ctx, key, id, change.stored())
	})
	return err
}

// DeleteFact removes the fact with the given ID.
func (c *Client) DeleteFact(ctx context.Context, id string) error {
	_, err := c.onMemory(ctx, func(key memory.Key) (memory.Document, error) { return c.app.Memory.DeleteFact(ctx, key, id) })
	return err
}

// onMemory runs an operation on the document of the client's user and agent.
func (c *Client) onMemory(ctx context.Context, operation func(memory.Key) (memory.Document, error)) (memory.Document, error) {
	key, err := c.app.MemoryKey(ctx, c.defaults.principal.UserID, c.defaults.agent.Name)
	if err != nil {
		return memory.Document{}, err
	}
	document, err := operation(key)
	return document, app.NotExist(err, memory.ErrNotFound)
}

func (f FactChange) stored() memory.FactChange {
	change := memory.FactChange{Confidence: f.Confidence}
	if f.Content != "" {
		change.Content = &f.Content
	}
	if f.Category != "" {
		change.Category = &f.Category
	}
	return change
}
