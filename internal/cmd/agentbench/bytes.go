//go:build linux

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
)

// measureBytes grows one thread by real turns, and has the conversation in it at
// 100 messages and again at 1,000.
func measureBytes(ctx context.Context, modelURL, dir string) (bool, error) {
	ours, err := openLead(modelURL, dir)
	if err != nil {
		return false, err
	}
	defer ours.store.Close()

	fmt.Println("Bytes per step: the log and the current state, as stored; pages written to disk, which later steps reuse")
	var perStep []float64
	messages := 0
	for _, length := range []int{100, 1000} {
		for messages < length {
			// A turn of n steps adds 2n+2 messages.
			if messages, err = ours.converse(ctx, "thread", min(24, (length-messages-2)/2)); err != nil {
				return false, err
			}
		}
		usedBefore, err := ours.store.DiskUse(ctx, "owner")
		if err != nil {
			return false, err
		}
		before, err := procValue("/proc/self/io", "write_bytes")
		if err != nil {
			return false, err
		}
		start := messages
		if messages, err = ours.converse(ctx, "thread", steps); err != nil {
			return false, err
		}
		after, err := procValue("/proc/self/io", "write_bytes")
		if err != nil {
			return false, err
		}
		used, err := ours.store.DiskUse(ctx, "owner")
		if err != nil {
			return false, err
		}
		perStep = append(perStep, float64(used-usedBefore)/steps)
		fmt.Printf("  at %4d messages %6d stored %7d written\n", start, (used-usedBefore)/steps, (after-before)/steps)
	}
	fmt.Println("  target: the same stored, to within 1%, since counters have more digits")
	return math.Abs(perStep[1]/perStep[0]-1) <= 0.01, nil
}

// procValue reads a number from one of /proc's lists of names and values.
func procValue(path, name string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + name + `:\s*(\d+)`).FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%s has no %s", path, name)
	}
	return strconv.Atoi(string(match[1]))
}
