package app

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
)

// announcedMemory tells a user's open windows of each change to their memory, whoever made it.
type announcedMemory struct {
	memory.Store
	changes *Changes
}

func (m announcedMemory) UpdateMemory(ctx context.Context, userID, agentName string, change func([]byte) ([]byte, error)) error {
	err := m.Store.UpdateMemory(ctx, userID, agentName, change)
	if err == nil {
		m.changes.Announce(TopicMemory, userID)
	}
	return err
}

// runMemory is memory as a run uses it. A run can outlast its agent, and must then leave nothing for the next of that name.
type runMemory struct {
	*memory.Memory
	app *App
}

func (m runMemory) Observe(ctx context.Context, turn middleware.MemoryTurn) error {
	if _, err := m.app.NamedAgent(ctx, turn.Thread.UserID, turn.AgentName); errors.Is(err, prompt.ErrNoAgent) {
		return nil
	}
	return m.Memory.Observe(ctx, turn)
}

// MemoryKey names a user's memory with an agent, which must exist.
func (a *App) MemoryKey(ctx context.Context, userID, agentName string) (memory.Key, error) {
	if userID == "" {
		return memory.Key{}, errNoUser
	}
	named, err := a.NamedAgent(ctx, userID, agentName)
	return memory.Key{UserID: userID, Agent: named.Name}, err
}

// MemoryHealth says whether a memory is learning, and if not, why.
func (a *App) MemoryHealth(ctx context.Context, key memory.Key) (memory.Health, error) {
	health, err := a.Memory.Health(ctx, key)
	if _, missing := a.Model(a.Config.Memory.ModelName); health.Learning == memory.NoModel && missing == nil {
		health.Learning = memory.Scripted
	}
	return health, err
}
