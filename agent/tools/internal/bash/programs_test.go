package bash

import (
	"strings"
	"testing"
)

func TestProgramsOfAnotherGuestAreLikeAnyCommand(t *testing.T) {
	r := open(t, Options{})
	for name, c := range map[string]struct{ command, want string }{
		"a pipe that never ends":   {`yes 7 | jq '. + 1' | head -2`, "8\n8\n"},
		"input that is not needed": {`seq 2 | while read -r n; do jq -n "$n * 10"; done`, "10\n20\n"},
		"the shell's files":        {`echo 1 > /tmp/a; mkdir d; cd d; echo 2 > ../b; jq -sc . /tmp/a ../b <(echo 3) /dev/stdin <<< 4`, "[1,2,3,4]\n"},
		"the skills":               {`file -b /mnt/skills/demo/SKILL.md`, "ASCII text\n"},
		"no file of the machine":   {`jq -R . /etc/passwd 2>&1 | grep -o 'No such file'`, "No such file\n"},
		"the environment":          {`TZ=Asia/Tokyo N=3 jq -nr 'env.N, (0 | strflocaltime("%H %Z"))'`, "3\n09 JST\n"},
		"the status":               {`jq -e .a <<< '{}'; echo $?; jq -n '"" | halt_error(9)'; echo $?`, "null\n1\n9\n"},
		"a time limit of its own":  {`timeout 0.05 jq -n 'last(repeat(1))'; echo $?`, "124\n"},
		"a job that is left":       {`jq -n 'last(repeat(1))' & sleep 0.05; echo over`, "over\n"},
		"many at once":             {`for n in $(seq 60); do jq -n $n & done | sort -n | tail -1`, "60\n"},
		"large numbers":            {`jq -c . <<< '[12345678901234567890]'`, "[12345678901234567890]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := r.run(t, strings.NewReplacer(" ", "-", "'", "").Replace(name), c.command).Text; got != c.want {
				t.Errorf("%s\ngave %q\nwant %q", c.command, got, c.want)
			}
		})
	}
}

func TestProgramsShareTheShellsMemoryLimit(t *testing.T) {
	r := open(t, Options{})
	// Each run holds an array of 16 bytes an element, with room to grow: over half of the limit.
	const hold = `jq -n '(null | .[13000000] = 1) as $large | "held" | stderr | input | $large | length'`
	r.expect(t, "memory", hold+" <<< 1; "+hold+" <<< 1", "held13000001\nheld13000001\n")
	r.expect(t, "memory", hold+" 2> first < <(until [ -f over ]; do sleep 0.01; done; echo 1) & "+
		"until [ -s first ]; do sleep 0.01; done; "+hold+" <<< 1; echo status $?; touch over; wait",
		"jq: stopped at the memory limit of 512 MiB\nstatus 137\n13000001\n")
}
