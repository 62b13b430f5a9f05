package backup

import (
	"io"
	"io/fs"
	"os"
	"time"
)

// The server and its tools are other processes, so only a file's size and time show that it is being written.
const (
	// stillFor is how long a file must have been unchanged to count as finished.
	stillFor = time.Second
	// No user's endless writer can hold a job up for longer than these.
	patienceForFile = 10 * time.Second
	patienceForJob  = time.Minute
	// maxReadings bounds the copies of one file in an archive.
	maxReadings = 3
)

// whole visits a file until it has been read in a state that it kept.
func (w walker) whole(f *os.File, name string) error {
	giveUpAt := min(w.job.waited+patienceForFile, patienceForJob)
	for range maxReadings {
		before, still, err := w.awaitStill(f, giveUpAt)
		if err != nil {
			return err
		}
		if err := w.visit(file{name, before.Mode().Perm(), before.ModTime(), io.NewSectionReader(f, 0, before.Size())}); err != nil {
			return err
		}
		after, err := f.Stat()
		if err != nil || still && unchanged(before, after) {
			return err
		}
		if !still {
			break
		}
	}
	w.job.Unsettled(name)
	return nil
}

// awaitStill waits until a file has been unchanged for stillFor, or the job has waited for giveUpAt in all.
func (w walker) awaitStill(f *os.File, giveUpAt time.Duration) (info fs.FileInfo, still bool, err error) {
	info, err = f.Stat()
	for err == nil {
		// A time in the future was set by hand, or by a file server's clock.
		age := time.Since(info.ModTime())
		if age.Abs() >= stillFor {
			return info, true, nil
		}
		pause := stillFor - max(age, 0)
		if w.job.waited+pause > giveUpAt {
			break
		}
		w.job.waited += pause
		select {
		case <-time.After(pause):
		case <-w.ctx.Done():
			return nil, false, w.ctx.Err()
		}
		earlier := info
		info, err = f.Stat()
		if err == nil && unchanged(earlier, info) {
			return info, true, nil
		}
	}
	return info, false, err
}

func unchanged(a, b fs.FileInfo) bool { return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) }
