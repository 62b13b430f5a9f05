package tools_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/tools"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/memorycap"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func TestAUsersSlowDocumentsDelayNobodyElses(t *testing.T) {
	t.Parallel()
	o := options(t)
	o.Budget = runtime.NewBudget(0)
	k, budget := newKit(t, o, tools.Files(o)), (*fair.Pool)(o.Budget)
	// With their user's memory all taken, these keep their readers for as long as the test likes.
	slow, memory := k.rig(t), budget.Try("owner", budget.Largest())
	var reads []modeltest.Call
	for i := range 20 {
		reads = append(reads, call("read_file", args{"path": slow.put(fmt.Sprint(uploads, i, ".xlsx"), workbook("tea"))}))
	}
	results := make(chan []agent.Message, 1)
	go func() { results <- slow.together(reads...) }()
	for _, waiting := budget.Load(); waiting < 2 && len(results) == 0; _, waiting = budget.Load() {
		time.Sleep(time.Millisecond)
	}

	quick := k.rig(t)
	quick.key.UserID = "other"
	at.Contains(t, quick.gives("read_file", args{"path": quick.put(uploads+"a.docx", letter("one line"))}), "one line")
	at.Contains(t, quick.gives("read_file", args{"path": quick.put(uploads+"a.pdf", string(documenttest.PDF("one page")))}), "one page")
	memory.Release()
	for _, result := range <-results {
		at.Contains(t, result.Text, "tea")
	}
}

func TestLargePDFsAreLoadedOnlyInTheirTurn(t *testing.T) {
	t.Parallel()
	memorycap.Run(t, 1300<<20, func() { // Loading them all at once takes 2 GiB.
		o := options(t)
		r := newKit(t, o, tools.Files(o)).rig(t)
		small := string(documenttest.PDF("the text"))
		var reads []modeltest.Call
		for i := range 20 { // Each has a hole, and then says again where its index is.
			path := r.put(fmt.Sprint(uploads, i, ".pdf"), small)
			file, err := os.OpenFile(r.hostPath(path), os.O_WRONLY, 0)
			r.ok(err)
			_, err = file.WriteAt([]byte(small[strings.LastIndex(small, "\nstartxref"):]), 49<<20)
			r.ok(errors.Join(err, file.Close()))
			reads = append(reads, call("read_file", args{"path": path}))
		}
		for _, result := range r.together(reads...) {
			at.Contains(t, result.Text, "the text")
		}
	})
}
