//go:build !linux

package boltdb

import (
	"errors"
	"math"
	"os"
)

func punchHole(*os.File, int64, int64) error { return errors.ErrUnsupported }
func freeSpace(*os.File) int64               { return math.MaxInt64 }
func addressSpace() int64                    { return math.MaxInt64 }
