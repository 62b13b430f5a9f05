package runtime

import (
	"context"
	"errors"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// errMigrated has a job read again, since the migration may have changed or cancelled it.
var errMigrated = errors.New("the user's data has just been migrated")

// RunDue makes one attempt at a user's job, if it is due. key is that of its record, as [hostfuncs.DueAt] was given it.
// The job's writes and its completion are one commit, so two attempts at once store their effect once.
//
// After a *hostfuncs.JobFailure the job backs off by itself. After any other error it is still due.
func (r *Registry) RunDue(ctx context.Context, namespace, userID, key string) error {
	p := r.use(namespace)
	if p == nil {
		return because(ErrNoPlugin, namespace)
	}
	defer p.calls.Done()
	if !p.contribution.Enabled {
		return ErrDisabled
	}
	records := p.Records(userID)
	mustMigrate, err := records.NeedMigration(ctx)
	if err != nil {
		return classify(err, ErrUnavailable)
	}
	handle := func(job *hostfuncs.Job, depth int) error {
		call := Call{
			Kind: bundle.Job, Namespace: namespace, Name: job.Handler, Input: job.Payload,
			Principal: identity.Principal{UserID: userID}, Depth: depth, job: job,
		}
		if !mustMigrate {
			_, err := r.Call(ctx, call)
			return asJobFailure(err)
		}
		if err := p.migrate(ctx, call); err != nil {
			return asJobFailure(r.logged(ctx, call, err))
		}
		return errMigrated
	}
	if err = records.Run(ctx, key, handle); errors.Is(err, errMigrated) {
		mustMigrate = false
		err = records.Run(ctx, key, handle)
	}
	if errors.Is(err, hostfuncs.ErrJobGone) {
		return nil
	}
	return err
}

// asJobFailure marks an error that trying again at once would not mend.
func asJobFailure(err error) error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return &hostfuncs.JobFailure{Text: refusal.Text, Err: err}
	}
	for _, kind := range []error{ErrFailed, ErrInvalidInput, ErrTimeout, ErrResultTooLarge, ErrNoHandler, ErrNoRoom, ErrOverloaded} {
		if errors.Is(err, kind) {
			return &hostfuncs.JobFailure{Err: err}
		}
	}
	return err
}
