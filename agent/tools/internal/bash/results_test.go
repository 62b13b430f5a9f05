package bash

import (
	"fmt"
	"testing"
)

// A wrong answer to any of these would come with no message. The answers are those of bash
// and GNU's tools, so they are checked here too, where those are not needed.
func TestWasmGivesWhatBashWould(t *testing.T) {
	r := open(t, Options{})
	for i, c := range []struct{ name, command, want string }{
		{"sed's empty pattern is the last one used", `printf '%s\n' top BEGIN old END | sed '/BEGIN/,/END/{//!d}'`, "top\nBEGIN\nEND\n"},
		{"jq keeps the order of keys", `jq -c '.new = 1 | del(.m)' <<< '{"z":1,"m":2,"a":3}'`, `{"z":1,"a":3,"new":1}` + "\n"},
		{"jq's columns are under their headings", `jq -r '(.[0] | keys_unsorted), (.[] | [.sku, .cost]) | @tsv' <<< '[{"sku":"k1","cost":4}]'`, "sku\tcost\nk1\t4\n"},
		{"a script knows that it is not sourced", `echo 'go() { echo "$FUNCNAME"; }; [[ $BASH_SOURCE == "$0" ]] && go; true' > s; bash s; . ./s`, "go\n"},
		{"each status of a pipeline", `(exit 3) | true | false; echo "${PIPESTATUS[@]}"`, "3 0 1\n"},
		{"SECONDS counts from its value", `SECONDS=100; sleep 1; echo $((SECONDS > 100))`, "1\n"},
		{"words are expanded before a file is emptied", `echo old > f; echo "$(cat f) new" > f; cat f`, "old new\n"},
		{"&& binds tighter than ||", `[[ a = b && a = a || a = a ]] && [ ! -e x -a -e x -o 1 = 2 ]; echo $?; [[ a = b && 1 || 1 ]]; echo $?`, "1\n0\n"},
		{"[[ computes its numbers", `n=2; [[ n+6 -eq 010 ]] && echo equal`, "equal\n"},
		{"an empty field is kept", `IFS=,; row=a,,c; set -- $row; echo "$3"`, "c\n"},
		{"a bare return keeps the status", `f() { false; return; }; f; echo $?`, "1\n"},
		{"exit in a trap exits", `trap 'exit 4' ERR; false; echo on`, "Exit Code: 4"},
		{"an exported function reaches a new shell", `twice() { echo "$1$1"; }; export -f twice; bash -c 'twice a'`, "aa\n"},
		{"only what chmod marks is executable", `touch a b; chmod 755 a b; chmod 644 b; for f in a b; do [ -x $f ] && echo $f; done; true`, "a\n"},
		{"a number after a time is its zone", `date -u -d '2025-06-01 08:00 +2 days' '+%d %R'`, "02 06:00\n"},
		{"a wide space is a space", `echo '甲　乙' | sed 's/\s/-/'`, "甲-乙\n"},
		{"sort keeps long numbers apart", `printf '%s\n' 90071992547409931 90071992547409930 | sort -nu`, "90071992547409930\n90071992547409931\n"},
		{"awk lists counted keys in order", `echo 3 1 2 | awk '{for (i = 1; i <= NF; i++) seen[$i]; for (k in seen) printf k}'`, "123"},
		{"diff finds the fewest changes", `diff <(seq 900) <(seq 900 | awk 'NR % 3') | grep -c '^[<>]'`, "300\n"},
		{"bc", `bc -l <<< 'scale=3; 2/3; 2^70; 4*a(1)'`, ".666\n1180591620717411303424\n3.140\n"},
		{"patch", `seq 3 > a; seq 4 > b; diff -u a b | patch a && cmp a b`, "patching file a\n"},
		{"zip", `mkdir d; echo hi > d/f; zip -qr z d && unzip -p z.zip d/f; file -b --mime-type z.zip`, "hi\napplication/zip\n"},
		{"small tools", `echo ab | xxd -p | fold -w4; numfmt --to=iec 1536; echo ab | gzip | zgrep -c a`, "6162\n0a\n1.5K\n1\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := r.run(t, fmt.Sprint("t", i), c.command).Text; got != c.want {
				t.Errorf("%s\ngave %q\nwant %q", c.command, got, c.want)
			}
		})
	}
}

func TestGrepNamesAnEncodingThatItCannotSearch(t *testing.T) {
	r := open(t, Options{})
	r.run(t, "t", `printf '\xb3\xc7\xca\xd0,\xc9\xcf\xba\xa3\n' > gbk.csv; printf 'caf\xe9\n' > latin.txt; echo word | iconv -t UTF-16 > wide.txt`)
	r.expect(t, "t", "grep 上海 gbk.csv", "gbk.csv: its encoding is not UTF-8", "iconv -f GBK -t UTF-8", "Exit Code: 1")
	r.expect(t, "t", "grep -rc café .", "./latin.txt: its encoding is not UTF-8 and may be WINDOWS-1252")
	r.expect(t, "t", "sed 's/.*,//' gbk.csv", "sed: gbk.csv is not UTF-8", "iconv")
	r.expect(t, "t", "grep word wide.txt", "iconv -f UTF-16 -t UTF-8")
	if got := r.run(t, "t", "iconv -f GBK -t UTF-8 gbk.csv | grep 上海").Text; got != "城市,上海\n" {
		t.Errorf("got %q", got)
	}
}

func TestModesLastFromCallToCall(t *testing.T) {
	r := open(t, Options{})
	r.run(t, "t", "mkdir d; touch d/tool d/locked gone; chmod +x d/tool gone; chmod a-w d/locked")
	r.run(t, "t", "mv d e; rm gone")
	r.expect(t, "t", "touch gone; stat -c '%a %n' e/* gone; ls -A /tmp; echo x > e/locked", "444 e/locked\n755 e/tool\n644 gone\nbash: e/locked: Permission denied")
}

func TestWhatBashWouldReadOtherwiseIsAnError(t *testing.T) {
	r := open(t, Options{})
	for command, want := range map[string]string{
		`sum=1+2; echo $(($sum * 2))`:  "put it in parentheses",
		`count=; echo $((5 * $count))`: "an operand of * is empty",
		`grep '\t' <<< t`:              "use grep -P",
		`d='\d'; [[ 1 =~ $d ]]`:        "write [0-9]",
		`awk '/\bword/' <<< word`:      `write \y`,
		`LC_ALL=C; s=é; echo ${#s}`:    "use wc -c",
		`bc <<< '9 ^ 9 ^ 9'`:           "digits",
	} {
		r.expect(t, "t", command, want, "Exit Code")
	}
}
