package gateway

import (
	"github.com/deerflow-wasm/deerflow/internal/memory"
	"github.com/deerflow-wasm/deerflow/internal/prompt"
)

// onMemory makes a handler of an operation on the caller's memory: the lead agent's,
// or that of the agent named in the query. Each answers with the whole document.
func (s *Server) onMemory(operation func(*call, memory.Key) (memory.Document, error)) handler {
	return func(c *call) error {
		named, err := prompt.LoadAgent(s.parts.AgentsDir, c.Query("agent_name"))
		if err != nil {
			return err
		}
		document, err := operation(c, memory.Key{UserID: c.user.ID, Agent: named.Name})
		if err != nil {
			return err
		}
		return c.ok(document)
	}
}

func (s *Server) getMemory(c *call, key memory.Key) (memory.Document, error) {
	return s.parts.Memory.Get(c.ctx, key)
}

func (s *Server) clearMemory(c *call, key memory.Key) (memory.Document, error) {
	return s.parts.Memory.Clear(c.ctx, key)
}

func (s *Server) importMemory(c *call, key memory.Key) (document memory.Document, err error) {
	data, err := c.body(maxDocumentBody)
	if err == nil {
		err = decodePart("memory", data, &document) // DeerFlow's exports have keys that ours do not
	}
	if err != nil {
		return document, err
	}
	return s.parts.Memory.Import(c.ctx, key, document)
}

func (s *Server) addFact(c *call, key memory.Key) (memory.Document, error) {
	var change memory.FactChange
	if err := c.bind(maxSmallBody, &change); err != nil {
		return memory.Document{}, err
	}
	return s.parts.Memory.AddFact(c.ctx, key, change)
}

func (s *Server) updateFact(c *call, key memory.Key) (memory.Document, error) {
	var change memory.FactChange
	if err := c.bind(maxSmallBody, &change); err != nil {
		return memory.Document{}, err
	}
	return s.parts.Memory.UpdateFact(c.ctx, key, c.Param("fact_id"), change)
}

func (s *Server) deleteFact(c *call, key memory.Key) (memory.Document, error) {
	return s.parts.Memory.DeleteFact(c.ctx, key, c.Param("fact_id"))
}
