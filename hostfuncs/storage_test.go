package hostfuncs

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// What depends on the store is tested in internal/store, on every store.

func TestWritePastALimitIsRefusedAndChangesNothing(t *testing.T) {
	h := newTestHost(t, Config{})
	s := h.as("owner")
	big := strings.Repeat("x", maxValueBytes)
	for _, key := range []string{"", strings.Repeat("k", maxKeyBytes+1)} {
		_, err := ask(t.Context(), s, "storage_put", key, "v")
		wantError(t, err, statusInvalid, "1 to 1024 bytes")
	}
	_, err := ask(t.Context(), s, "storage_put", "k", big+"x")
	wantError(t, err, statusLimit, "4 MiB")

	for _, key := range []string{"a", "a", "a", "b", "c"} { // writing a key again takes no more room
		must(t, s, "storage_put", key, big)
	}
	_, err = ask(t.Context(), s, "storage_put", "d", big)
	wantError(t, err, statusLimit, "16 MiB a call")
	_, err = ask(t.Context(), s, "storage_get", "d")
	wantError(t, err, statusNotFound, "")

	for i := 3; i < maxWrittenKeys; i++ {
		must(t, s, "storage_put", strconv.Itoa(i), "")
	}
	_, err = ask(t.Context(), s, "storage_put", "one more", "")
	wantError(t, err, statusLimit, "10000 keys")
	wantText(t, h.log.String(), "16 MiB a call")
}

func TestScanPageIsBounded(t *testing.T) {
	s := newTestHost(t, Config{}).as("owner")
	for i := range 1001 {
		must(t, s, "storage_put", "small/"+strconv.Itoa(1000+i), "")
	}
	must(t, s, "storage_put", "large/1", strings.Repeat("x", 2<<20))
	must(t, s, "storage_put", "large/2", "x")
	for _, c := range []struct {
		prefix, options string
		more            byte
		size            int
	}{
		{"small/", `{"limit":5000}`, 1, 1000 * (8 + 10)},
		{"large/", "", 1, 8 + 7 + 2<<20},
		{"large/", `{"keys_only":true}`, 0, 2 * (8 + 7)},
	} {
		if page := must(t, s, "storage_scan", c.prefix, "", c.options); page[0] != c.more || len(page) != 1+c.size {
			t.Errorf("%s %s: more = %d, with %d bytes", c.prefix, c.options, page[0], len(page)-1)
		}
	}
	_, err := ask(t.Context(), s, "storage_scan", "", "", `{"limit":-1}`)
	wantError(t, err, statusInvalid, "options")
}

func TestScopeOverALoweredQuotaCanStillShrink(t *testing.T) {
	store := NewMemoryStore()
	before := newTestHost(t, Config{Store: store}).as("owner")
	must(t, before, "storage_put", "k", strings.Repeat("x", 500))
	if err := before.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	before.Close()

	after := newTestHost(t, Config{Store: store, StorageQuota: 100}).as("owner")
	must(t, after, "storage_put", "k", strings.Repeat("x", 400))
	_, err := ask(t.Context(), after, "storage_put", "other", "")
	wantError(t, err, statusLimit, "the quota is 100 bytes")
}

func TestSharedStorageNeedsAskingAndGranting(t *testing.T) {
	_, err := ask(t.Context(), newTestHost(t, Config{Grant: Grant{SharedStorage: true}}).as("owner"), "shared_get", "k")
	wantError(t, err, statusDenied, "do not ask for it")

	h := newTestHost(t, Config{Permissions: Permissions{SharedStorage: true}})
	h.log.Reset()
	_, err = ask(t.Context(), h.as("owner"), "shared_put", "k", "v")
	wantError(t, err, statusDenied, "has not granted")
	wantText(t, h.log.String(), `action=run user=owner audit=denial reason="shared storage is denied: the operator has not granted it" to_allow="grant: {shared_storage: true}"`)
}

type brokenStore struct{ internalapi.Seal }

func (brokenStore) Lock(context.Context, []Scope) (Tx, error) {
	return nil, errors.New("open /srv/data: no space")
}

func TestStoreErrorGoesToTheOperatorOnly(t *testing.T) {
	h := newTestHost(t, Config{Store: brokenStore{}})
	if _, err := ask(t.Context(), h.as("owner"), "storage_get", "k"); Status(err) != statusFailed || err.Error() != "storage is unavailable" {
		t.Errorf("the guest got %v", err)
	}
	wantText(t, h.log.String(), "/srv/data")
}
