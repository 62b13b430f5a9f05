package main

import (
	"time"

	"github.com/deerflow-wasm/deerflow/pdk"
)

// These handlers occupy what users share. The plugin has them if its config has "tenant".

type stay struct {
	MiB int `json:"mib,omitempty"`
	MS  int `json:"ms,omitempty"`
}

var hoard [][]byte

// hold fills memory, and keeps it for a while.
func hold(c *pdk.Call, in stay) (int, error) {
	for range in.MiB {
		block := make([]byte, 1<<20)
		for i := 0; i < len(block); i += 4096 {
			block[i] = 1
		}
		hoard = append(hoard, block)
	}
	c.Logf(pdk.Info, "holding")
	time.Sleep(time.Duration(in.MS) * time.Millisecond)
	return len(hoard), nil
}

// share adds one to a counter in shared storage, and keeps its lock for a while.
func share(c *pdk.Call, in stay) (n int, err error) {
	c.Logf(pdk.Info, "locking")
	if _, err := c.SharedStorage().Get("n", &n); err != nil {
		return 0, err
	}
	c.Logf(pdk.Info, "locked")
	time.Sleep(time.Duration(in.MS) * time.Millisecond)
	return n + 1, c.SharedStorage().Put("n", n+1)
}

// peek gives the caller's counter and the shared one.
func peek(c *pdk.Call, _ none) (counts [2]int, err error) {
	if _, err := c.Storage().Peek("n", &counts[0]); err != nil {
		return counts, err
	}
	_, err = c.SharedStorage().Peek("n", &counts[1])
	return counts, err
}

func addTenant(p *pdk.Plugin) {
	p.Permissions.SharedStorage = true
	p.Handlers = append(p.Handlers, pdk.Action("hold", hold), pdk.Tool("hold", "Holds memory.", hold),
		pdk.Tool("share", "Raises the shared counter.", share), pdk.Action("peek", peek))
}
