package runtime

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestDataIsMigratedOnceForEachUserWhoHasAny(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"count":"n"}`)
	e.must(errand("bob", `{"file":"old"}`))
	e.configure(`{"data_version":3,"migration":{"sleep_ms":20,"file":" new"}}`)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { e.do(`{"count":"n"}`) })
	}
	calls.Wait()
	e.must(errand("newcomer", `{"count":"n"}`))
	e.expect(e.look("ann", "counts"), `{"migrated 1 to 3":1,"n":9}`)
	e.expect(e.look("bob", "data"), `"old new"`)
	e.expect(e.look("newcomer", "counts"), `{"n":1}`)
	e.configure(`{"data_version":4}`)
	e.expect(e.look("newcomer", "counts"), `{"migrated 3 to 4":1,"n":1}`)
}

func TestAMigrationThatFailsKeepsTheOldData(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"count":"n","file":"old","schedule":[{"after_ms":1000}]}`)
	e.configure(`{"data_version":2,"migration":{"file":" half","cancel":"do","fail":true}}`)
	if _, err := e.Call(t.Context(), errand("ann", `{"count":"n"}`)); !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), "migrating the user's data to version 2") {
		t.Errorf("the call gives %v", err)
	}
	e.expect(e.pass(time.Minute), "[Mon 00:00:01 Mon 00:00:31]")
	e.configure(`{}`)
	waiting, _ := e.jobs()
	e.expect([]any{e.look("ann", "counts"), e.look("ann", "data"), len(waiting)}, `[{"n":1} "old" 1]`)
}

func TestAMigrationOutlastsTheCallThatBroughtItAndShutsOutTheOldVersion(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"count":"n","file":"old"}`)
	e.configure(`{"data_version":2}`)
	e.refuses(errand("ann", `{"refuse":"no"}`), "no")
	e.configure(`{}`)
	e.refuses(errand("ann", `{"count":"n"}`), "has data_version 2")
	if result, err := e.Call(t.Context(), errand("ann", `{"file":" stale"}`)); err == nil {
		t.Errorf("the old version wrote to /data, and gave %s", result)
	}
	e.configure(`{"data_version":2}`)
	e.expect(fmt.Sprint(e.look("ann", "counts"), e.look("ann", "data")), `{"migrated 1 to 2":1,"n":1}"old"`)
}

func TestAJobRunsAsItsMigrationLeftIt(t *testing.T) {
	e := openErrands(t, Limits{})
	e.do(`{"schedule":[{"do":{"count":"old payload"}}]}`)
	e.configure(`{"data_version":2,"migration":{"schedule":[{"do":{"count":"new payload"}}]}}`)
	e.pass(time.Second)
	e.expect(e.look("ann", "counts"), `{"migrated 1 to 2":1,"new payload":1}`)
}
