//go:build !linux

package boltdb

import (
	"errors"
	"math"
	"os"
)

func punchHole(*os.File, int64, int64) error { return errors.ErrUnsupported }
func addressSpace() int64                    { return math.MaxInt64 }
