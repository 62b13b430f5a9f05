//go:build wasip1

package main

import "runtime"

// Each stage of a pipeline is a goroutine, and growing its stack from the usual 2 KiB took a
// sixth of a short command line. Go starts goroutines at the average size that the last collection
// saw, and the PDK collects before the snapshot. So these few, which never wake, set that size.
func init() {
	for range 16 {
		go holdStack()
	}
	runtime.Gosched()
}

var never = make(chan int)

//go:noinline
func holdStack() byte {
	var frame [24 << 10]byte
	return frame[<-never]
}
