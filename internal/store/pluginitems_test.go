package store

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// A budget of tokens is such an item.
func TestNodesTakeFromOneItemWithoutOverdrawingIt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		const budget = 10
		nodes, c, errSpent := d.nodes(), hostfuncs.Caller{Namespace: "p", UserID: "u"}, errors.New("spent")
		var calls sync.WaitGroup
		var granted atomic.Int32
		for i := range 4 * budget {
			calls.Go(func() {
				err := nodes[i%len(nodes)].UpdatePluginItem(t.Context(), c, "model", func(used []byte) ([]byte, error) {
					if len(used) == budget {
						return nil, errSpent
					}
					return append(used, 'x'), nil
				})
				if err == nil {
					granted.Add(1)
				} else if !errors.Is(err, errSpent) {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if granted.Load() != budget {
			t.Errorf("%d were granted of %d", granted.Load(), budget)
		}
	})
}

func TestARemovedUserHasEveryPluginOff(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		s, ctx := d.nodes()[0], t.Context()
		noError(t, s.AddUser(ctx, record.User{ID: "u", Email: "u@example.com"}, record.Password{}))
		noError(t, s.SwitchPlugin(ctx, hostfuncs.Caller{Namespace: "p", UserID: "u"}, false))
		noError(t, s.RemoveUser(ctx, "u"))
		if off, err := s.SwitchedOff(ctx, "u", "p", "q"); err != nil || !off["p"] || !off["q"] {
			t.Errorf("got %v, %v", off, err)
		}
	})
}
