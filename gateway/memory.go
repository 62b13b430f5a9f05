package gateway

import (
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
)

// onMemory makes a handler of an operation on the caller's memory: the lead agent's,
// or that of the agent named in the query. Each answers with the whole document.
func (s *Server) onMemory(operation func(*call, memory.Key) (memory.Document, error)) handler {
	return func(c *call) error {
		key, err := s.app.MemoryKey(c.ctx, c.user.ID, c.query("agent_name"))
		if err != nil {
			return err
		}
		document, err := operation(c, key)
		if err != nil {
			return err
		}
		return c.ok(document)
	}
}

func (s *Server) memoryHealth(c *call) error {
	key, err := s.app.MemoryKey(c.ctx, c.user.ID, c.query("agent_name"))
	if err != nil {
		return err
	}
	health, err := s.app.MemoryHealth(c.ctx, key)
	if err != nil {
		return err
	}
	return c.ok(health)
}

func (s *Server) getMemory(c *call, key memory.Key) (memory.Document, error) {
	return s.app.Memory.Get(c.ctx, key)
}

func (s *Server) clearMemory(c *call, key memory.Key) (memory.Document, error) {
	return s.app.Memory.Clear(c.ctx, key)
}

func (s *Server) importMemory(c *call, key memory.Key) (document memory.Document, err error) {
	data, err := c.body(maxDocumentBody)
	if err == nil {
		err = decodePart("memory", data, &document) // DeerFlow's exports have keys that ours do not
	}
	if err != nil {
		return document, err
	}
	return s.app.Memory.Import(c.ctx, key, document)
}

func (s *Server) addFact(c *call, key memory.Key) (memory.Document, error) {
	var change memory.FactChange
	if err := c.bind(maxSmallBody, &change); err != nil {
		return memory.Document{}, err
	}
	return s.app.Memory.AddFact(c.ctx, key, change)
}

func (s *Server) updateFact(c *call, key memory.Key) (memory.Document, error) {
	var change memory.FactChange
	if err := c.bind(maxSmallBody, &change); err != nil {
		return memory.Document{}, err
	}
	return s.app.Memory.UpdateFact(c.ctx, key, c.param("fact_id"), change)
}

func (s *Server) deleteFact(c *call, key memory.Key) (memory.Document, error) {
	return s.app.Memory.DeleteFact(c.ctx, key, c.param("fact_id"))
}
