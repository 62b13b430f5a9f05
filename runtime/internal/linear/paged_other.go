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

func loadPaged(*os.File, int) (Snapshot, error) { return nil, errors.ErrUnsupported }
