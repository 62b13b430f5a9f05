package main

import (
	"os"
	"testing"
)

func TestPrintsTheReply(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"config.yaml": "models: [{name: test, use: scripted, script: script.yaml}]",
		"script.yaml": `replies: [{text: "You asked: {{input}}"}]`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := os.Create("stdout")
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = out

	main()

	if got, _ := os.ReadFile("stdout"); string(got) != "You asked: Why run plugins in a sandbox?\n" {
		t.Errorf("printed %q", got)
	}
}
