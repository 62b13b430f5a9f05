package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/text/match"
)

// One call of SearchThreads stops at any of these, so its cost does not grow with what a user has said.
const (
	searchResults = 20
	searchThreads = 1000
	searchBytes   = 32 << 20
)

const matchesPerThread = 3

// SearchResult is a thread whose title or messages match.
type SearchResult struct {
	Thread   record.Thread
	Messages []agent.Found
}

// SearchPlace is the last thread that a search looked at.
type SearchPlace struct {
	UpdatedAt time.Time
	ThreadID  string
}

func placeOf(t record.Thread) SearchPlace { return SearchPlace{t.UpdatedAt, t.ID} }

func (p SearchPlace) compare(q SearchPlace) int {
	return cmp.Or(q.UpdatedAt.Compare(p.UpdatedAt), strings.Compare(q.ThreadID, p.ThreadID))
}

// SearchThreads looks for words in a user's threads, newest first, from the start or after a place.
// next is where to go on from, and is nil at the end. It reads the threads themselves, so there is no
// index to take room, fall behind, or remember what was deleted. A user's searches take turns.
func (a *App) SearchThreads(ctx context.Context, userID, query string, after *SearchPlace) (results []SearchResult, next *SearchPlace, err error) {
	if err := a.searching.Lock(ctx, userID); err != nil {
		return nil, nil, err
	}
	defer a.searching.Unlock(userID)
	all, err := a.Store.Threads(ctx, userID)
	if err != nil {
		return nil, nil, err
	}
	all = slices.DeleteFunc(all, func(t record.Thread) bool {
		return t.TemporaryFor != "" || after != nil && placeOf(t).compare(*after) <= 0
	})
	slices.SortFunc(all, func(t, u record.Thread) int { return placeOf(t).compare(placeOf(u)) })
	words, spent := match.Parse(query), int64(0)
	for i, t := range all {
		if len(results) == searchResults || i == searchThreads || spent >= searchBytes {
			return results, new(placeOf(all[i-1])), nil
		}
		found, read, err := a.stored.Find(ctx, agent.ThreadKey{UserID: userID, ThreadID: t.ID}, query, matchesPerThread)
		if err != nil {
			return nil, nil, err
		}
		spent += read
		if _, titled := words.Excerpt(t.Title); titled || len(found) > 0 {
			results = append(results, SearchResult{t, found})
		}
	}
	return results, nil, nil
}
