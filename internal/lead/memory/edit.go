package memory

import (
	"context"
	"fmt"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

// Get returns the document. Nothing is cached, so this is also export and reload.
func (m *Memory) Get(ctx context.Context, key Key) (Document, error) {
	s, err := m.load(ctx, key)
	return s.Document, err
}

// edit is update for a change that the user makes.
func (m *Memory) edit(ctx context.Context, key Key, change func(*stored) error) (Document, error) {
	return m.update(ctx, key, func(s *stored) error {
		before := s.Document
		before.Facts = slices.Clone(before.Facts)
		err := change(s)
		s.Document.LastUpdated = now()
		s.protectEdits(&before)
		return err
	})
}

// protectEdits makes a corrected fact the user's own, so that it is never evicted. It also notes
// on each waiting turn what the user has written since: that is newer than anything in the turn.
func (s *stored) protectEdits(before *Document) {
	edited := map[string]bool{} // it has every section and fact that is there now
	old := before.sections()
	for i, section := range s.Document.sections() {
		edited[section.key] = section.Summary != old[i].Summary
	}
	for i := range s.Document.Facts {
		fact := &s.Document.Facts[i]
		j, err := before.fact(fact.ID)
		edited[fact.ID] = err != nil || *fact != before.Facts[j]
		if err == nil && edited[fact.ID] {
			fact.Source = sourceManual
		}
	}
	for i := range s.Waiting {
		var parts []string
		for part, now := range edited {
			if now || slices.Contains(s.Waiting[i].Overruled, part) {
				parts = append(parts, part)
			}
		}
		s.Waiting[i].Overruled = parts
	}
}

// Import replaces the document by one that was exported.
func (m *Memory) Import(ctx context.Context, key Key, document Document) (Document, error) {
	if err := document.complete(m.config.MaxFacts); err != nil {
		return Document{}, err
	}
	return m.edit(ctx, key, func(s *stored) error {
		s.Document = document
		s.Document.Facts = slices.Clone(document.Facts)
		return nil
	})
}

// FactChange is the writable part of a fact. A nil field keeps its value, which for a new
// fact is the category "context" and the confidence 0.5.
type FactChange struct {
	Content    *string  `json:"content"`
	Category   *string  `json:"category"`
	Confidence *float64 `json:"confidence"`
}

func (c FactChange) apply(f *Fact) error {
	if c.Content != nil {
		f.Content = *c.Content
	}
	if c.Category != nil {
		f.Category = *c.Category
	}
	if c.Confidence != nil {
		f.Confidence = *c.Confidence
	}
	return f.complete()
}

// AddFact appends a fact. If the document is full it refuses, and drops no other fact.
func (m *Memory) AddFact(ctx context.Context, key Key, change FactChange) (Document, error) {
	fact := Fact{Confidence: 0.5}
	if err := change.apply(&fact); err != nil {
		return Document{}, err
	}
	return m.edit(ctx, key, func(s *stored) error {
		if len(s.Document.Facts) >= m.config.MaxFacts {
			err := fmt.Errorf("%w: it is full at %d facts; delete one first", ErrInvalid, m.config.MaxFacts)
			return errcode.With(err, "memory_full", "max", m.config.MaxFacts)
		}
		s.Document.Facts = append(s.Document.Facts, fact)
		return nil
	})
}

// UpdateFact changes the fact with the given ID.
func (m *Memory) UpdateFact(ctx context.Context, key Key, id string, change FactChange) (Document, error) {
	return m.edit(ctx, key, func(s *stored) error {
		i, err := s.Document.fact(id)
		if err != nil {
			return err
		}
		return change.apply(&s.Document.Facts[i])
	})
}

// DeleteFact removes the fact with the given ID.
func (m *Memory) DeleteFact(ctx context.Context, key Key, id string) (Document, error) {
	return m.edit(ctx, key, func(s *stored) error {
		i, err := s.Document.fact(id)
		if err == nil {
			s.Document.Facts = slices.Delete(s.Document.Facts, i, i+1)
		}
		return err
	})
}
