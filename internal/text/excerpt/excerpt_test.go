package excerpt

import "testing"

func TestTextIsCutBetweenCharacters(t *testing.T) {
	for _, c := range [][2]string{
		{Head("一二三", 2), "一二"}, {Head("一二三", 3), "一二三"}, {Head("一", 0), ""},
		{Tail("一二三", 2), "二三"}, {Tail("一", 5), "一"},
		{Ends("一二三", 3), "一二三"}, {Ends("一二三四", 3), "一二\n[…]\n四"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
