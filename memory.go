package deerflow

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/memory"
)

// Memory is what an agent remembers about one user. Its JSON is DeerFlow's
// export format. Times are RFC 3339, or empty for never.
type Memory struct {
	Version     string `json:"version"`
	LastUpdated string `json:"lastUpdated"`
	User        struct {
		WorkContext     MemorySection `json:"workContext"`
		PersonalContext MemorySection `json:"personalContext"`
		TopOfMind       MemorySection `json:"topOfMind"`
	} `json:"user"`
	History struct {
		RecentMonths       MemorySection `json:"recentMonths"`
		EarlierContext     MemorySection `json:"earlierContext"`
		LongTermBackground MemorySection `json:"longTermBackground"`
	} `json:"history"`
	Facts []Fact `json:"facts"`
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
	// Source is the ID of the thread that the fact came from, or "manual".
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
	return fromDocument(c.app.Memory.Get(ctx, c.memoryKey()))
}

// ExportMemory returns the user's memory as JSON.
func (c *Client) ExportMemory(ctx context.Context) ([]byte, error) {
	document, err := c.Memory(ctx)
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
	_, err = c.app.Memory.Import(ctx, c.memoryKey(), document)
	return err
}

// ClearMemory forgets all about the user.
func (c *Client) ClearMemory(ctx context.Context) error {
	_, err := c.app.Memory.Clear(ctx, c.memoryKey())
	return err
}

// AddFact adds to the user's memory. If that is full it refuses, and drops no other fact.
func (c *Client) AddFact(ctx context.Context, fact FactChange) (Fact, error) {
	document, err := c.app.Memory.AddFact(ctx, c.memoryKey(), fact.stored())
	if err != nil {
		return Fact{}, err
	}
	return Fact(document.Facts[len(document.Facts)-1]), nil
}

// UpdateFact changes the fact with the given ID.
func (c *Client) UpdateFact(ctx context.Context, id string, change FactChange) error {
	_, err := c.app.Memory.UpdateFact(ctx, c.memoryKey(), id, change.stored())
	return app.NotExist(err, memory.ErrNotFound)
}

// DeleteFact removes the fact with the given ID.
func (c *Client) DeleteFact(ctx context.Context, id string) error {
	_, err := c.app.Memory.DeleteFact(ctx, c.memoryKey(), id)
	return app.NotExist(err, memory.ErrNotFound)
}

func (c *Client) memoryKey() memory.Key {
	return memory.Key{UserID: c.defaults.principal.UserID, Agent: strings.ToLower(c.defaults.agent.Name)}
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

// fromDocument converts by way of the JSON, which is what both types promise.
func fromDocument(document memory.Document, err error) (m Memory, _ error) {
	if err != nil {
		return m, err
	}
	data, err := json.Marshal(document)
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	return m, err
}
