//go:build cluster

package clustertest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

// BenchmarkScaleOfThreads compares a thread of 3,000 turns with one of 300, and asks the two in
// turn. Every message has an ID from its client, as those of the LangGraph SDKs do.
func BenchmarkScaleOfThreads(b *testing.B) {
	for name, database := range scaleDatabases {
		b.Run(name, func(b *testing.B) {
			d := deploy(b, database(b))
			user, turns := d.users(1)[0], [2]int{300, 3000}
			d.withStore(func(s *store.Store) {
				for _, count := range turns {
					converse(b, s, agent.ThreadKey{UserID: user.user, ThreadID: fmt.Sprint(count)}, count)
				}
			})
			user = user.at(d.gateway().url)
			compare := func(job string, samples int, do func(i int, thread string)) (ratio float64) {
				var took [2][]time.Duration
				for range samples {
					for i, count := range turns {
						began := time.Now()
						do(i, fmt.Sprint("/api/threads/", count))
						took[i] = append(took[i], time.Since(began))
					}
				}
				ratio = float64(median(took[1])) / float64(median(took[0]))
				fmt.Printf("%-8s  %-16s  %d turns %9v  %d turns %9v  ratio %.2f\n", name, job, turns[0], median(took[0]), turns[1], median(took[1]), ratio)
				return ratio
			}
			for _, count := range turns {
				user.thread(fmt.Sprint(count))
			}

			if compare("the newest page", 500, func(_ int, thread string) { user.expect(200, "GET", thread+"/messages/page", "") }) > scaleTarget {
				b.Errorf("the newest page: the ratio is over %v", scaleTarget)
			}
			compare("the whole thread", 15, func(_ int, thread string) { user.expect(200, "GET", thread, "") })
			var sent [2]int64
			cost := compare("a turn", 15, func(i int, thread string) {
				body := fmt.Sprintf(`{"input":{"messages":[{"role":"user","id":%q,"content":"And then?"}]},"stream_mode":"messages-tuple"}`, uuid.NewString())
				if r := user.expect(200, "POST", thread+"/runs/stream", body); !strings.Contains(r.body, `"ok"`) {
					b.Fatal(r.body)
				}
				sent[i] = d.lastRequest.Load()
			})
			request := float64(sent[1]) / float64(sent[0])
			fmt.Printf("%-8s  %-16s  %d turns %7d B  %d turns %7d B  ratio %.2f\n", name, "its request", turns[0], sent[0], turns[1], sent[1], request)
			if cost > request {
				b.Error("a turn's cost grows faster than its request")
			}
		})
	}
}

// converse stores a checkpoint for each message, and then has the store make the thread's current state.
// That is quicker than real turns, each of which would read the thread.
func converse(b *testing.B, s *store.Store, key agent.ThreadKey, turns int) {
	for seq := range 2 * turns {
		m := agent.Message{Role: agent.RoleHuman, ID: uuid.NewString(), Text: "What should I look at next?"}
		if seq%2 == 1 {
			m.Role, m.Text = agent.RoleAI, "The second table, and the note below it."
		}
		record := fmt.Appendf(nil, `{"v":1,"id":%q,"parent":%d,"step":%[2]d,"changes":[{"messages":[%s]}]}`, uuid.NewString(), seq, must(m.MarshalJSON()))
		must(0, s.Checkpointer().Append(b.Context(), key, seq, record))
	}
	must(0, agent.NewThreads(s.Checkpointer()).Reindex(b.Context(), key))
}
