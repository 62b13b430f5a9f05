//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// conversations is how many make one measurement.
const conversations = 5

// measureCPU takes user and system time, of all threads, after a warm-up. The
// agents take turns, so that a change in the machine's load affects all alike.
func measureCPU(ctx context.Context, modelURL, dir string) (bool, error) {
	ours, err := openLead(modelURL, dir)
	if err != nil {
		return false, err
	}
	defer ours.store.Close()
	theirs, err := startLangChain(ctx, modelURL, dir, ours.config.Instructions)
	if err != nil {
		return false, err
	}
	defer theirs.stop()

	ratios, err := compare([]contender{
		{"deerflow, streaming", ours.timed(ctx, "thread")},
		{"LangChain, streaming", func(n int) (time.Duration, error) { return theirs.measure(n, true) }},
		{"LangChain, not streaming", func(n int) (time.Duration, error) { return theirs.measure(n, false) }},
	})
	if err != nil {
		return false, err
	}
	fmt.Println("  target: LangChain, streaming as ours does, takes at least 16 times ours")
	return ratios[1] >= 16, nil
}

// A contender's measure gives the CPU time of n conversations.
type contender struct {
	name    string
	measure func(n int) (time.Duration, error)
}

// threads counts the threads so far, so that each conversation has a new one.
var threads int

func (l *lead) timed(ctx context.Context, prefix string) func(n int) (time.Duration, error) {
	return func(n int) (time.Duration, error) {
		start := cpuTime()
		for range n {
			threads++
			if _, err := l.converse(ctx, fmt.Sprint(prefix, "-", threads), steps); err != nil {
				return 0, err
			}
		}
		runtime.GC() // its garbage is part of its cost
		return cpuTime() - start, nil
	}
}

// compare prints the time of each contender's step, and returns their ratios to the first's.
func compare(contenders []contender) (ratios []float64, err error) {
	perStep := make([][]time.Duration, len(contenders))
	for round := range max(*rounds, 1) + 1 {
		for i, c := range contenders {
			n := conversations
			if round == 0 {
				n = 1
			}
			used, err := c.measure(n)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			if round > 0 {
				perStep[i] = append(perStep[i], used/(conversations*steps))
			}
		}
	}

	fmt.Printf("CPU per step of a %d-step conversation: median (least to most) of %d rounds of %d\n", steps, len(perStep[0]), conversations)
	for i, times := range perStep {
		slices.Sort(times)
		middle := len(times) / 2
		ratios = append(ratios, float64(times[middle])/float64(perStep[0][middle]))
		fmt.Printf("  %-26s %6.2f ms (%.2f to %.2f) %6.2f times the first\n",
			contenders[i].name, times[middle].Seconds()*1000, times[0].Seconds()*1000, slices.Max(times).Seconds()*1000, ratios[i])
	}
	return ratios, nil
}

// profileCPU has our side of the conversation for long enough to profile it.
func profileCPU(ctx context.Context, modelURL, dir string) (bool, error) {
	const path, n = ".cache/agentbench.prof", 100
	ours, err := openLead(modelURL, dir)
	if err != nil {
		return false, err
	}
	defer ours.store.Close()
	file, err := os.Create(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if err := pprof.StartCPUProfile(file); err != nil {
		return false, err
	}
	defer pprof.StopCPUProfile()
	start := cpuTime()
	for i := range n {
		if _, err := ours.converse(ctx, fmt.Sprint("thread-", i), steps); err != nil {
			return false, err
		}
	}
	fmt.Printf("%v of CPU per step; the profile is %s\n", (cpuTime()-start)/(n*steps), path)
	return true, nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// langChain is langchain_agent.py, which answers each line of JSON with one.
type langChain struct {
	in   *json.Encoder
	out  *json.Decoder
	stop func()
}

func startLangChain(ctx context.Context, modelURL, dir, system string) (*langChain, error) {
	cmd := exec.CommandContext(ctx, *python, "internal/cmd/agentbench/langchain_agent.py")
	// An empty environment has no keys, proxies or tracing in it.
	cmd.Env, cmd.Stderr = []string{}, os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	l := &langChain{in: json.NewEncoder(stdin), out: json.NewDecoder(stdout), stop: func() {
		stdin.Close()
		_ = cmd.Wait() // it has said on standard error whatever went wrong
	}}
	return l, l.in.Encode(map[string]string{
		"base_url": modelURL, "api_key": modeltest.Key, "database": dir + "/langchain.sqlite", "system": system,
		"question": fmt.Sprintf(question, steps, 1), "result": searchResult, "answer": answer,
	})
}

func (l *langChain) measure(n int, streaming bool) (time.Duration, error) {
	if err := l.in.Encode(map[string]any{"conversations": n, "streaming": streaming}); err != nil {
		return 0, err
	}
	var used time.Duration
	err := l.out.Decode(&used)
	return used, err
}
