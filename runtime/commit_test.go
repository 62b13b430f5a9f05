package runtime

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// failingCommits is a store whose commits all end in err.
type failingCommits struct {
	hostfuncs.Store
	err error
}

type failingCommit struct {
	hostfuncs.Tx
	err error
}

func (s *failingCommits) Lock(ctx context.Context, scopes []hostfuncs.Scope) (hostfuncs.Tx, error) {
	tx, err := s.Store.Lock(ctx, scopes)
	return failingCommit{tx, s.err}, err
}

func (tx failingCommit) Commit(context.Context, []hostfuncs.Change) error { return tx.err }

func TestACommitOfUnknownOutcomeIsNotCalledAFailureToStore(t *testing.T) {
	store := &failingCommits{Store: hostfuncs.NewMemoryStore()}
	r := open(t, Options{Storage: store}, probe(t))
	for cause, unknown := range map[error]bool{errors.New("no room"): false, fmt.Errorf("%w: no reply", hostfuncs.ErrOutcomeUnknown): true} {
		store.err = cause
		_, err := r.Call(t.Context(), probeAction("raise", "{}"))
		if errors.Is(err, ErrOutcomeUnknown) != unknown || errors.Is(err, ErrUnavailable) == unknown {
			t.Errorf("%v: got %v", cause, err)
		}
	}
}
