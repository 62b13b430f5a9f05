package hostfuncs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"

	"github.com/deerflow-wasm/deerflow/identity"
)

// The keys of a user's RecordsSpace, or their prefixes. Each value is JSON.
const (
	recordSettings = "settings"
	recordVersion  = "version"
	recordJob      = string(JobQueue) + "/"
	recordJobCount = "jobs"
	recordFinished = "finished"
	recordRun      = string(RunQueue) + "/"
	recordRunCount = "runs"
	recordRunKeys  = "run-keys"
	recordWebhook  = "webhook/"
)

// Records are what the host keeps for one user of a plugin: their settings, jobs and webhooks.
// They lie in the plugin's storage, so a call commits them with its own writes, and they go when its data does.
// A change waits for the user's call that holds their storage, and a read does not.
type Records struct {
	host   *Host
	userID string
}

// Records gives a user's records.
func (h *Host) Records(userID string) Records { return Records{h, userID} }

// StoredRecords gives a user's records in a namespace whose plugin need not be loaded, for [Records.DataVersion] and [Records.End].
func StoredRecords(store Store, c Caller) Records {
	host := &Host{namespace: c.Namespace, store: store, config: Config{DataVersion: math.MaxInt32}, logger: slog.Default()}
	return host.Records(c.UserID)
}

// End deletes the user's jobs, the runs that have yet to start, and their webhooks' URLs. Their data and settings stay.
func (r Records) End(ctx context.Context) error {
	return r.update(ctx, func(s *Session) error {
		jobs, jobsErr := s.jobs(ctx, recordJob, nil)
		runs, runsErr := s.jobs(ctx, recordRun, nil)
		webhooks, webhooksErr := listRecords[string](ctx, s, recordWebhook, nil)
		if err := cmp.Or(jobsErr, runsErr, webhooksErr, s.storage.own.measure(ctx)); err != nil {
			return err
		}
		for _, job := range append(jobs, runs...) {
			s.storage.own.size -= job.size()
			s.deleteRecord(job.record)
			s.deleteRecord(recordJobCount)
		}
		for handler := range webhooks {
			s.deleteRecord(recordWebhook + handler)
		}
		return nil
	})
}

// view runs work in a session that has no guest.
func view[T any](r Records, work func(*Session) (T, error)) (T, error) {
	s := r.host.Begin(Call{Kind: "records", Principal: identity.Principal{UserID: r.userID}})
	defer s.Close()
	return work(s)
}

// update is view with the user's scope locked, and commits what work wrote.
func (r Records) update(ctx context.Context, work func(*Session) error) error {
	_, err := view(r, func(s *Session) (none struct{}, _ error) {
		if err := s.lockRecords(ctx); err != nil {
			return none, err
		}
		if err := work(s); err != nil {
			return none, err
		}
		return none, s.Commit(context.WithoutCancel(ctx))
	})
	return err
}

func (s *Session) lockRecords(ctx context.Context) error {
	if err := s.openStorage(ctx); err != nil {
		return err
	}
	return s.storage.own.lock(ctx)
}

// rawRecord gives the call's own write, or else the last that was committed. It takes no lock.
func (s *Session) rawRecord(ctx context.Context, key string) ([]byte, error) {
	if err := s.openStorage(ctx); err != nil {
		return nil, err
	}
	if i, found := s.storage.records.find(key); found {
		return s.storage.records[i].Value, nil
	}
	return s.committedRecord(ctx, key)
}

func (s *Session) committedRecord(ctx context.Context, key string) ([]byte, error) {
	value, _, err := s.storage.tx.Get(ctx, s.storage.own.space(RecordsSpace), key)
	if err != nil {
		return nil, s.storeFailure(ctx, err)
	}
	return value, nil
}

// readRecord gives the zero value for a record that is absent.
func readRecord[T any](ctx context.Context, s *Session, key string) (value T, err error) {
	raw, err := s.rawRecord(ctx, key)
	if err == nil && len(raw) > 0 {
		err = s.decodeRecord(ctx, key, raw, &value)
	}
	return value, err
}

func (s *Session) decodeRecord(ctx context.Context, key string, raw []byte, into any) error {
	if err := json.Unmarshal(raw, into); err != nil {
		return s.storeFailure(ctx, fmt.Errorf("the record %q is damaged: %w", key, err))
	}
	return nil
}

// writeRecord needs the user's scope to be locked.
func (s *Session) writeRecord(key string, value any) {
	encoded, _ := json.Marshal(value) // Every record is of a type that encodes.
	s.storage.records.set(Write{Key: key, Value: encoded})
}

func (s *Session) deleteRecord(key string) { s.storage.records.set(Write{Key: key, Delete: true}) }

// recordsPage is how many records are read at once. A job's may be large.
const recordsPage = 64

// listRecords gives the records whose keys have the prefix, as the call sees them. Each passes through keep as it is read, if that is not nil.
func listRecords[T any](ctx context.Context, s *Session, prefix string, keep func(*T) error) (map[string]T, error) {
	if err := s.openStorage(ctx); err != nil {
		return nil, err
	}
	records := map[string]T{}
	add := func(writes []Write) error {
		for _, write := range writes {
			var record T
			if write.Delete {
				delete(records, write.Key[len(prefix):])
				continue
			}
			err := s.decodeRecord(ctx, write.Key, write.Value, &record)
			if err == nil && keep != nil {
				err = keep(&record)
			}
			if err != nil {
				return err
			}
			records[write.Key[len(prefix):]] = record
		}
		return nil
	}
	for after, more := "", true; more; {
		var page []Write
		err := s.storage.tx.Scan(ctx, s.storage.own.space(RecordsSpace), prefix, after, recordsPage, func(key string, value []byte) bool {
			page, after = append(page, Write{Key: key, Value: bytes.Clone(value)}), key
			return true
		})
		if err != nil {
			return nil, s.storeFailure(ctx, err)
		}
		if err := add(page); err != nil {
			return nil, err
		}
		more = len(page) == recordsPage
	}
	return records, add(s.storage.records.within(prefix, ""))
}
