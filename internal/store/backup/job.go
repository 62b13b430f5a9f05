package backup

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

// Job is one backup, restore or migration.
type Job struct {
	// Skipped is told of a file that is left out because it can't be read.
	Skipped func(name string, cause error)
	// Unsettled is told of a file that kept changing, and so may be half written in the copy.
	Unsettled func(name string)

	records, files, bytes atomic.Int64
	needsKey              atomic.Bool
	// waited is the time spent so far on files that were being written.
	waited time.Duration
}

// Progress says how much has been copied. It may be called while the job runs.
func (j *Job) Progress() string {
	return fmt.Sprintf("records: %s, files: %s, size: %s",
		humanize.Comma(j.records.Load()), humanize.Comma(j.files.Load()), humanize.IBytes(uint64(j.bytes.Load())))
}

// NeedsKey reports whether some of what was copied opens only with the key of users' secrets, which no job copies.
func (j *Job) NeedsKey() bool { return j.needsKey.Load() }

// Migrate copies one store to another that is empty, and the files too if toDir is set.
func (j *Job) Migrate(ctx context.Context, from, to *store.Store, fromDir, toDir string) error {
	if toDir == "" {
		return to.Import(ctx, j.countRecords(In(ctx, from)))
	}
	return j.fill(ctx, to, toDir, In(ctx, from), j.inFolder(ctx, fromDir))
}

// fill puts the files in place before the import ends, so a store that opens has them all.
func (j *Job) fill(ctx context.Context, to *store.Store, dataDir string, records Records, from files) error {
	if err := checkVacant(dataDir); err != nil {
		return err
	}
	return to.Import(ctx, func(yield func(store.Row, error) bool) {
		for row, err := range j.countRecords(records) {
			if !yield(row, err) {
				return
			}
		}
		if err := place(dataDir, j.countFiles(ctx, from)); err != nil {
			yield(store.Row{}, err)
		}
	})
}

func (j *Job) countRecords(records Records) Records {
	return func(yield func(store.Row, error) bool) {
		for row, err := range records {
			if !yield(row, err) {
				return
			}
			j.records.Add(1)
			if row.IsKeyRing() {
				j.needsKey.Store(true)
			}
			j.bytes.Add(int64(len(row.Key) + len(row.Value)))
		}
	}
}

func (j *Job) countFiles(ctx context.Context, from files) files {
	return func(visit func(file) error) error {
		var previous string
		return from(func(f file) error {
			f.content = counted{ctx, f.content, &j.bytes}
			if err := visit(f); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			if !f.mode.IsDir() && f.name != previous {
				j.files.Add(1)
			}
			previous = f.name
			return ctx.Err()
		})
	}
}

// counted also lets the copying of a large file be cancelled.
type counted struct {
	ctx   context.Context
	r     io.Reader
	total *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.r.Read(p)
	c.total.Add(int64(n))
	return n, err
}
