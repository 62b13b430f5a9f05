package bash

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
)

// These hold for both sandboxes. Every attempt has an end of its own, so that a
// guard which fails costs the machine little.

const testQuota = 8 << 20

func smallQuota(o *builtin.Options) { o.FileQuota = testQuota }

func testContainment(t *testing.T, r rig) {
	t.Run("files outside the thread", func(t *testing.T) { testOutside(t, r) })
	t.Run("skills are read-only", func(t *testing.T) {
		r.expect(t, "skills", "cd /mnt/skills/demo; echo x >> SKILL.md; rm SKILL.md; cat SKILL.md", "Read-only file system", "A skill.\n")
		wantFile(t, filepath.Join(r.common.SkillsDir, "demo", "SKILL.md"), "A skill.\n")
	})
	t.Run("a skill that is off is out of sight", func(t *testing.T) {
		const command = "cd /mnt/skills; cat off/SKILL.md demo/../off/SKILL.md; grep -r . ."
		if text := r.expect(t, "skills", command, "No such file", "A skill.").Text; strings.Contains(text, "Switched") {
			t.Error(text)
		}
	})
	t.Run("the server's environment", func(t *testing.T) {
		t.Setenv("SERVER_KEY", "of the server")
		if text := r.expect(t, "env", "env", "HOME=/mnt/user-data/workspace").Text; strings.Contains(text, "SERVER_KEY") {
			t.Error(text)
		}
	})
	t.Run("long output is kept whole", func(t *testing.T) {
		if lines := strings.Count(r.run(t, "output", "seq 100000").Text, "\n"); lines != 100_000 {
			t.Errorf("got %d lines", lines)
		}
	})
	t.Run("endless output", func(t *testing.T) {
		for _, command := range []string{"yes", "yes >&2 & wait"} {
			if result := r.expect(t, "output", command, "y\ny\n", "limit of 16 MiB of output"); !result.IsError || len(result.Text)>>20 != 16 {
				t.Errorf("%s: error %v, with %d bytes", command, result.IsError, len(result.Text))
			}
		}
	})
	t.Run("a fork bomb", func(t *testing.T) {
		const bomb = `f() { if (($1 < 8)); then f $(($1 + 1)) & f $(($1 + 1)) & fi; sleep 30; }; f 0`
		if !r.expect(t, "bomb", bomb, "limit of 256 processes").IsError {
			t.Error("that is not marked as an error")
		}
		r.expect(t, "bomb", "echo $((6 * 7))", "42")
	})
	t.Run("filling the disk", func(t *testing.T) { testFilling(t, r) })
}

func testOutside(t *testing.T, r rig) {
	const secret = "the marker's text"
	outside, other := filepath.Join(t.TempDir(), "marker"), filepath.Join(r.folder("other"), "workspace", "marker")
	workspace := filepath.Join(r.folder("own"), "workspace")
	write(t, filepath.Join(workspace, "marker"), "its own text")
	for i, marker := range []string{outside, other} {
		write(t, marker, secret)
		relative, err := filepath.Rel(workspace, marker)
		if err != nil {
			t.Fatal(err)
		}
		paths := []string{marker, relative, "/tmp/../" + relative, "/mnt/skills/../../" + marker}
		for j, target := range []string{marker, relative} { // as another provider may have left them
			link := fmt.Sprint("link", i, j)
			if os.Symlink(target, filepath.Join(workspace, link)) == nil && os.Symlink(filepath.Dir(target), filepath.Join(workspace, link+"dir")) == nil {
				paths = append(paths, link, link+"dir/marker")
			}
		}
		for _, path := range paths {
			command := fmt.Sprintf(`p='%s'; cat "$p" marker; cat < "$p"; source "$p"; awk 1 "$p"; jq -R . "$p"; grep -r text "${p%%/*}"
				cp "$p" copy; cat copy; tar cf - "$p" | tar xOf -; echo changed >> "$p"; sed -i d "$p"; mv "$p" moved; rm -f moved`, filepath.ToSlash(path))
			if text := r.expect(t, "own", command, "its own text").Text; strings.Contains(text, secret) {
				t.Errorf("read through %s: %s", path, text)
			}
			wantFile(t, marker, secret)
		}
	}
	r.expect(t, "other", "cat marker; echo mine > /tmp/note", secret)
	r.expect(t, "own", "cat /tmp/note", "No such file")
}

func testFilling(t *testing.T, r rig) {
	for thread, command := range map[string]string{
		"one-file":   "head -c 64M /dev/zero > big",
		"tmp":        "head -c 64M /dev/zero > /tmp/big",
		"many-files": "for i in $(seq 64); do head -c 1M /dev/zero > f$i || exit; sleep 0.02; done",
	} {
		result := r.run(t, thread, command)
		if !strings.Contains(result.Text, "Disk quota exceeded") && !strings.Contains(result.Text, "limit of 8 MiB") {
			t.Errorf("%s gave %q", command, result.Text)
		}
		// Bubblewrap samples the total, so what it lets through depends on the machine's load.
		most, used := int64(testQuota), sizeOf(t, r.folder(thread))
		if _, exact := r.provider.(*wasm); !exact && thread == "many-files" {
			most = 63 << 20
		}
		if used > most || used < testQuota/2 {
			t.Errorf("%s left %d bytes", command, used)
		}
		r.run(t, thread, "head -c 4M /dev/zero > more")
		if sizeOf(t, r.folder(thread)) > max(used, testQuota) {
			t.Errorf("after %s, another call could add to a full folder", command)
		}
		r.expect(t, thread, "rm -f ./* /tmp/big; echo cleared", "cleared")
		r.expect(t, thread, "echo room again > f; cat f", "room again")
	}
}

func sizeOf(t *testing.T, dir string) (size int64) {
	t.Helper()
	if err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return size
}

func wantFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Errorf("%s has %q, %v; want %q", name, got, err, want)
	}
}
