package main

import "testing"

func TestASkillIsReadOnDemandAndLimitsTheToolsThatFollow(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.write("config.yaml", "models: [{name: demo, use: scripted, script: script.yaml}]")
	d.write("skills/custom/tea/SKILL.md", "\ufeff---\r\nname: tea\r\ndescription: Brews tea.\r\nallowed-tools: Bash(cat:*)\r\n---\r\nSee times.txt.\r\n")
	d.write("skills/custom/tea/times.txt", "Three minutes.")
	d.write("skills/custom/bad/SKILL.md", "---\nname: Bad Name\ndescription: d\n---\n")
	d.write("script.yaml", `
replies:
  - tool_calls:
      - {name: read_file, args: {path: /mnt/skills/custom/tea/SKILL.md}}
      - {name: bash, args: {command: cat /mnt/skills/custom/tea/times.txt}}
      - {name: write_file, args: {path: /mnt/user-data/outputs/a.txt, content: a}}
  - text: "{{result}}"`)
	output, err := d.command("chat", "Make tea.").CombinedOutput()
	if err != nil {
		t.Errorf("%v: %s", err, output)
	}
	expectContains(t, string(output), "See times.txt.", "Three minutes.", `the tool "write_file" is not allowed while you use the skill tea`,
		"skill skipped", "custom/bad/SKILL.md", "Bad Name")
}
