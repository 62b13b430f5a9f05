package rawjson

import (
	"encoding/json"
	"math/big"
	"regexp"
	"testing"
)

func TestOnlyWholeNumbersAreRewritten(t *testing.T) {
	const given = `{"5.0\"":[5.0, 1e2,-1.50E+1,100e-2,-0.0,9007199254740993.0],"true":[true,1.5,1e-1,1e21,1e99999,7]}`
	const want = `{"5.0\"":[5, 100,-15,1,0,9007199254740993],"true":[true,1.5,1e-1,1e21,1e99999,7]}`
	if got := string(Integers([]byte(given))); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzIntegersKeepTheValue(f *testing.F) {
	for _, seed := range []string{`5.0`, `-1.25e2`, `0.001e3`, `10e-2`, `{"a":[1.0,"\\"]}`} {
		f.Add([]byte(seed))
	}
	number := regexp.MustCompile(`^-?[\d.]+([eE][+-]?\d{1,3})?$`)
	f.Fuzz(func(t *testing.T, text []byte) {
		if !json.Valid(text) {
			return
		}
		got := Integers(text)
		if !json.Valid(got) {
			t.Fatalf("%s is not JSON", got)
		}
		if !number.Match(text) {
			return
		}
		before, _ := new(big.Rat).SetString(string(text))
		after, _ := new(big.Rat).SetString(string(got))
		_, plain := new(big.Int).SetString(string(got), 10)
		if before.Cmp(after) != 0 || before.IsInt() && before.Num().BitLen() <= 64 && !plain {
			t.Errorf("%s became %s", text, got)
		}
	})
}
