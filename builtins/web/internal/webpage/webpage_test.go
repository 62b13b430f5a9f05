package webpage

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var address = &url.URL{Scheme: "https", Host: "example.com", Path: "/wiki/deer"}

func read(t interface{ Fatal(...any) }, page string) string {
	_, text, err := Read([]byte(page), address)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var meanings = [][2]string{
	{`10<sup>6</sup> m<sup>-2</sup>, H<sub>2</sub>O, e<sup>i x</sup>, 1<sup>st</sup>`, `10^6 m^(-2), H_2O, e^(i x), 1^st`},
	{`2<sup>3</sup>5 x<sub>i</sub>y 2<sup>2<sup>n</sup></sup> a<sup> </sup>b`, `2^(3)5 x_(i)y 2^(2^n) a b`},
	{`$25<sup><a href="#n1">1</a></sup> 5<span style="vertical-align: super">2</span> <code>2<sup>8</sup></code>`, "$25^[1](#n1) 5^2 `2^8`"},
	{`<del>$30 </del><ins>$25</ins> <s>a <del>b</del></s> <span style="text-decoration: line-through">9</span>`, `~~$30~~ $25 ~~a b~~ ~~9~~`},
	{`2<sup>3</sup><!-- -->5 a <!-- --> b`, `2^(3)5 a b`},
	{`<del><p>one</p><p>two</p></del>`, "~~one~~\n\n~~two~~"},
	{`a <span hidden>b</span><div style="display: none"><p>c<p>d</div>`, "a [hidden: b]\n\n[hidden: c]\n\n[hidden: d]"},
	{`<ul><li><input type=checkbox checked>Done<li><input type=checkbox>Open</ul>`, "- [x] Done\n- [ ] Open"},
	{`<label><input type=radio checked>A</label><span role=checkbox aria-checked=false>B</span>`, "[x] A [ ] B"},
	{`Name<input value=Ann><input type=hidden value=t><select><option>S<option selected>M</select><textarea>Hi</textarea>`,
		"Name [field: Ann] [choices: S; M (selected)] [field: Hi]"},
	{`<ol start=9><li>a<li><li>c<li value=20>d<ol type=a><li>x<li value=27>y</ol></ol>`, "9. a\n10. \n11. c\n20. d\n\n   a. x\n   aa. y"},
	{`<ol reversed type=I start=14><li>a<li>b</ol><ol reversed><li>c<li>d</ol>`, "XIV. a\nXIII. b\n\n2. c\n1. d"},
	{"<ol><li><pre>a\n b</pre></ol>", "1. ```\n   a\n    b\n   ```"},
	{`3<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> cups`, "3 1/2 cups"},
	{`<math><mfrac><mrow><mo>-</mo><mi>b</mi><mo>+</mo><msqrt><msup><mi>b</mi><mn>2</mn></msup><mi>c</mi></msqrt></mrow><mrow><mn>2</mn><mi>a</mi></mrow></mfrac></math>`,
		"(-b+sqrt(b^2 c))/(2 a)"},
	{`<math><munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>1</mn></mrow><mi>n</mi></munderover><mroot><mi>x</mi><mn>3</mn></mroot></math>`, "∑_(i=1)^n (x)^(1/3)"},
	{`<math><msup><mo>∏</mo><mo>∞</mo></msup><mn>3</mn><mo>+</mo><mfrac><mn>1</mn><mn>2</mn></mfrac><mi>x</mi></math>`, "∏^∞ 3+(1/2) x"},
	{`<math><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr></mtable></math>`, "[1, 2; 3]"},
	{`<math><mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts></math>`, "(_6^14)C"},
	{`<span class=katex><math><semantics><mi>x</mi><annotation encoding="application/x-tex">x^2</annotation></semantics></math><span class=katex-html>x2</span></span>`, "$x^2$"},
	{`<p><script type="math/tex">a_1</script><script>track()</script><style>p{}</style><template>no</template>`, "$a_1$"},
	{`<table><caption>Sales</caption><tr><th rowspan=2>Area<th colspan=2>2024<tr><th>Q1<th>Q2<tr><td rowspan=2>East<td>1<td>2<tr><td colspan=99>3</table>`,
		"Sales\n\n| Area | 2024 | 2024 |\n|---|---|---|\n| Area | Q1 | Q2 |\n| East | 1 | 2 |\n| East | 3 | [merged left] |"},
	{`<table><tr><th>a|b<td><ul><li>1<li>2</ul><tr style="text-decoration:line-through"><td>3<br>4<td><svg></svg></table>`,
		"|  |  |\n|---|---|\n| a\\|b | - 1<br>- 2 |\n| ~~3<br>4~~ | ~~[image]~~ |"},
	{`<table><tr><td>1<td><h2>Head</h2>2</table>`, "1\n\n## Head\n\n2"},
	{`<q>So</q> <ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby> a_b &lt;T&gt; &amp;lt; 2*3`, "“So” 漢(kan) a_b <T> &lt; 2*3"},
	{`<button>1</button><button>2</button><x-price>3</x-price><x-price>4</x-price><details><summary>5</summary>6</details>`, "1 2 3 4\n\n5\n\n6"},
	{`<iframe src="/map"></iframe><video><source src="v.mp4"></video><progress value=3 max=10></progress><i aria-label=Yes></i>`,
		"[embedded: https://example.com/map] [video: https://example.com/wiki/v.mp4] [progress: 3 of 10] [icon: Yes]"},
	{`<img alt=Chart src="data:image/png;base64,AAAA"><img alt=Elk src="data:," data-src="e.png">`, "[image: Chart] ![Elk](https://example.com/wiki/e.png)"},
	{`<base href="/docs/"><a href="a" title="b">b</a> <a href="javascript:go()">c</a><noscript><p>d</noscript>`, "[b](https://example.com/docs/a) c\n\nd"},
}

func TestMarkupKeepsItsMeaning(t *testing.T) {
	for _, c := range meanings {
		if got := read(t, c[0]); got != c[1] {
			t.Errorf("%s\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestTheArticleComesBeforeItsNavigation(t *testing.T) {
	links := strings.Repeat(`<a href="/">Menu</a> `, 5)
	article := "<h1>Deer</h1><p>" + strings.Repeat("They graze at dawn. ", 15) + "</p><h2>See also</h2><ul><li>" + strings.ReplaceAll(links, "Menu", "Elk") + "</ul><p>End.</p>"
	for _, page := range []string{
		"<header>Menu</header><nav>" + links + "</nav><aside>Menu</aside>" + article + "<footer>Menu</footer>",
		"<div>Menu</div><div><p>Menu</p><main><div>" + links + "</div>" + article + "</main></div>Menu",
		`<div class="has-sidebar"><div id="cookie-notice">Menu</div><div><div>` + links + "</div></div><div>" + article + "</div></div>",
		"<div style='display:none'><p>Menu</p></div>" + article,
		"<table><tr><td>" + links + "<td>" + article + "</table>",
		"<article><nav>" + links + "</nav><header>" + article + "</header></article>",
	} {
		content, rest, _ := strings.Cut(read(t, page), "\n\n"+restHeading)
		if content != read(t, article) || strings.Count(rest, "Menu") != strings.Count(page, "Menu") {
			t.Errorf("%s\ngave %s\nand then %s", page, content, rest)
		}
	}
	if index := read(t, "<div>"+links+"</div>"); strings.Contains(index, restHeading) || strings.Count(index, "Menu") != 5 {
		t.Errorf("a page of links gave %s", index)
	}
}

func TestNoWordIsLost(t *testing.T) {
	tags := strings.Fields(`a a/href=x article aside b blockquote button caption code dd del details div div/hidden dl dt em figure footer form h1 h2
		header label li main math mfrac mi msup nav noscript ol p pre q rt section span sub summary sup svg table td td/colspan=2 td/rowspan=2 th tr ul x-y`)
	rapid.Check(t, func(t *rapid.T) {
		var page strings.Builder
		var open []string
		count := rapid.IntRange(1, 40).Draw(t, "count")
		for i := range count {
			tag := rapid.SampledFrom(tags).Draw(t, "tag")
			name, _, _ := strings.Cut(tag, "/")
			fmt.Fprintf(&page, "<%s>w%dw", strings.Replace(tag, "/", " ", 1), i)
			for open = append(open, name); len(open) > 0 && rapid.Bool().Draw(t, "close"); open = open[:len(open)-1] {
				fmt.Fprintf(&page, "</%s>", open[len(open)-1])
			}
		}
		text := read(t, page.String())
		for i := range count {
			if !strings.Contains(text, fmt.Sprintf("w%dw", i)) {
				t.Fatalf("word %d of %s is not in %s", i, &page, text)
			}
		}
	})
}

func TestSpansThatWouldFillTheMemoryAreRefused(t *testing.T) {
	page := "<table><tr>" + strings.Repeat("<th colspan=1000 rowspan=0>x", 100) + strings.Repeat("<tr>", 5000)
	if _, _, err := Read([]byte(page), address); !errors.Is(err, errTables) {
		t.Errorf("got %v", err)
	}
}

func TestAPageWithTooManyTagsIsRefused(t *testing.T) {
	if _, _, err := Read([]byte(strings.Repeat("<br>", maxTags+1)), address); !strings.Contains(fmt.Sprint(err), "400000 tags") {
		t.Errorf("got %v", err)
	}
}

func FuzzReadGivesTextOrAnError(f *testing.F) {
	for _, c := range meanings {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, page string) {
		// Links and marks make a page longer, and indentation does so at each level, but never without bound.
		if _, text, err := Read([]byte(page), address); err == nil && len(text) > 4*maxFilling+2000*len(page) {
			t.Errorf("%d bytes gave %d", len(page), len(text))
		}
	})
}
