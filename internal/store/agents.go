package store

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const namedAgents table[record.Agent] = "named_agents" // by user id and name

// MaxAgents is how many named agents one user may have.
const MaxAgents = 50

// ErrTooManyAgents means that a user has MaxAgents already.
var ErrTooManyAgents = errors.New("too many agents")

// Agents lists a user's own named agents.
func (s *Store) Agents(ctx context.Context, userID string) ([]record.Agent, error) {
	return read(ctx, s, func(tx kv.Tx) ([]record.Agent, error) { return namedAgents.list(tx, key(userID)) })
}

// Agent gives one of them, or record.ErrNotFound.
func (s *Store) Agent(ctx context.Context, userID, name string) (record.Agent, error) {
	return read(ctx, s, func(tx kv.Tx) (record.Agent, error) { return namedAgents.get(tx, key(userID, name)) })
}

// AddAgent gives record.ErrExists if the user has an agent of that name.
func (s *Store) AddAgent(ctx context.Context, userID string, a record.Agent) error {
	return s.updateOwned(ctx, userID, key(userID, "agents"), func(tx *meter) error {
		if err := namedAgents.vacant(tx, key(userID, a.Name), record.ErrExists); err != nil {
			return err
		}
		if names, err := nextParts(tx, kv.Table(namedAgents), userID); err != nil {
			return err
		} else if len(names) >= MaxAgents {
			return ErrTooManyAgents
		}
		return namedAgents.put(tx, key(userID, a.Name), a)
	})
}

// ChangeAgent edits an agent atomically. change may be called more than once.
func (s *Store) ChangeAgent(ctx context.Context, userID, name string, change func(*record.Agent) error) error {
	return s.updateOwned(ctx, userID, key(userID, "agents"), func(tx *meter) error {
		a, err := namedAgents.get(tx, key(userID, name))
		if err != nil {
			return err
		}
		if err := change(&a); err != nil {
			return err
		}
		return namedAgents.put(tx, key(userID, name), a)
	})
}

// RemoveAgent deletes an agent, and what it remembers. The memory goes first, so that it never outlives the agent.
func (s *Store) RemoveAgent(ctx context.Context, userID, name string) error {
	k := key(userID, name)
	err := s.updateOwned(ctx, userID, key(userID, "memory", name), func(tx *meter) error {
		if _, err := namedAgents.get(tx, k); err != nil {
			return err
		}
		return tx.Delete(memories, k)
	})
	if err != nil {
		return err
	}
	return s.updateOwned(ctx, userID, key(userID, "agents"), func(tx *meter) error { return namedAgents.remove(tx, k) })
}
