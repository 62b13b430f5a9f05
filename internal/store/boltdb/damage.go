package boltdb

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const restore = "restore a backup into a new data folder"

type damageError struct{ path, what, remedy string }

func (e *damageError) Error() string {
	return fmt.Sprintf("%s is damaged (%s); %s", e.path, e.what, e.remedy)
}

func (e *damageError) Unwrap() []error { return []error{record.ErrDamaged, record.ErrUnavailable} }

// found returns the error for some damage. From then on Ping and all writes fail.
func (d *DB) found(what string) error { return d.foundWith(what, restore) }

func (d *DB) foundWith(what, remedy string) error {
	err := &damageError{d.path, what, remedy}
	d.damage.CompareAndSwap(nil, err)
	return err
}

// damaged returns the first damage that was found, or nil.
func (d *DB) damaged() error {
	if err := d.damage.Load(); err != nil {
		return err
	}
	return nil
}

// guard turns the panics that come of a damaged file into errors. Any other goes on.
func (d *DB) guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			if !isDamage(p) {
				panic(p)
			}
			err = d.found(fmt.Sprintf("%.200s", fmt.Sprint(p)))
		}
	}()
	return fn()
}

// isDamage tells a failed checksum, an unreadable part of the map and bbolt's own
// assertions from a bug of the caller's. It must be called while p is being recovered.
func isDamage(p any) bool {
	switch p.(type) {
	case mismatch, interface{ Addr() uintptr }:
		return true
	}
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for panicking := false; ; {
		frame, more := frames.Next()
		if !more || panicking && !strings.HasPrefix(frame.Function, "runtime.") {
			return strings.HasPrefix(frame.Function, "go.etcd.io/bbolt")
		}
		panicking = panicking || frame.Function == "runtime.gopanic"
	}
}
