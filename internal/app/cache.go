package app

import (
	"crypto/sha256"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
)

// maxCachedAgents is a bound because some of a recipe is a client's own text.
const maxCachedAgents = 64

// agentCache holds agents by the digest of their recipes.
type agentCache struct {
	mu     sync.Mutex
	agents map[[sha256.Size]byte]*agent.Agent
}

// get builds under the lock, so that no agent with old plugins is stored after a clear.
func (c *agentCache) get(key [sha256.Size]byte, build func() (*agent.Agent, error)) (*agent.Agent, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached, ok := c.agents[key]; ok {
		return cached, nil
	}
	built, err := build()
	if err != nil {
		return nil, err
	}
	if c.agents == nil || len(c.agents) == maxCachedAgents {
		c.agents = map[[sha256.Size]byte]*agent.Agent{}
	}
	c.agents[key] = built
	return built, nil
}

func (c *agentCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agents = nil
}
