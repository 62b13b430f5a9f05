package transcript

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextIsAllOfTheOutputHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		char := rapid.SampledFrom([]string{"a", "中", "😀"}).Draw(t, "char")
		output, transcript := "start"+strings.Repeat(char, rapid.IntRange(0, 100_000).Draw(t, "length"))+"end", &Transcript{}
		for rest, piece := output, rapid.IntRange(100, 200_000).Draw(t, "piece"); rest != ""; {
			n, err := transcript.Write([]byte(rest[:min(piece, len(rest))]))
			rest = rest[n:]
			if err != nil {
				t.Fatal(err)
			}
		}
		if text := transcript.Text(2, nil); text != output+"\nExit Code: 2" {
			t.Fatalf("gave %d bytes of %d", len(text), len(output))
		}
	})
}

func TestOutputUpToTheLimitIsKept(t *testing.T) {
	var stopped error
	transcript := &Transcript{Stop: func(err error) { stopped = err }}
	if n, err := transcript.Write(make([]byte, MaxBytes+1)); n != MaxBytes || err == nil || !errors.Is(stopped, ErrOutput) {
		t.Fatalf("wrote %d bytes: %v, and stopped with %v", n, err, stopped)
	}
	if got := strings.Count(transcript.Text(0, stopped), "\x00"); got != MaxBytes {
		t.Errorf("kept %d bytes", got)
	}
}
