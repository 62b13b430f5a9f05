//go:build !(linux && (amd64 || arm64))

package linear

import (
	"errors"
	"os"
)

// CanPage reports whether TakePaged works here.
func CanPage() bool { return false }

// TakePaged makes a snapshot whose memories restore only their written pages.
func TakePaged([]byte) (Snapshot, error) { return nil, errors.ErrUnsupported }

// TakeOver gives nil, since no snapshot is paged here.
func TakeOver(Snapshot, []byte) (Snapshot, error) { return nil, nil }

func loadPaged(*os.File, int) (Snapshot, error) { return nil, errors.ErrUnsupported }
