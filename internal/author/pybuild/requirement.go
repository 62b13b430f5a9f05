package pybuild

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
)

// requirement is a dependency, as the packaging specification writes it: name[extras] specifiers; marker.
// pip would judge a marker by the author's Python, so we read them ourselves.
type requirement struct {
	name       string // normalised
	extras     []string
	specifiers []string
	marker     string
}

var (
	projectName   = regexp.MustCompile(`^[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?`)
	separators    = regexp.MustCompile(`[-_.]+`)
	specifierForm = regexp.MustCompile(`^(===|==|!=|<=|>=|~=|<|>)([\w.*+!-]+)$`)
)

func normalised(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

func parseRequirement(text string) (r requirement, err error) {
	head, marker, _ := strings.Cut(text, ";")
	head = strings.Join(strings.Fields(head), "")
	name := projectName.FindString(head)
	r.name, r.marker, head = normalised(name), strings.TrimSpace(marker), head[len(name):]
	if listed, rest, closed := strings.Cut(head, "]"); closed && strings.HasPrefix(listed, "[") {
		r.extras, head = strings.Split(normalised(listed[1:]), ","), rest
	}
	if name != "" && strings.HasPrefix(head, "@") {
		return r, fmt.Errorf("the dependency %s is given by a URL, which may need its code to be run; "+
			"put its wheel in a folder, name that in PIP_FIND_LINKS, and give a version here", name)
	}
	for specifier := range strings.SplitSeq(strings.Trim(head, "()"), ",") {
		if specifier != "" {
			r.specifiers = append(r.specifiers, specifier)
		}
	}
	if name == "" || slices.ContainsFunc(r.specifiers, func(s string) bool { return !specifierForm.MatchString(s) }) {
		return r, fmt.Errorf("%.80q is not a dependency; write it as \"name\" or \"name>=1.2\"", text)
	}
	return r, nil
}

// satisfies takes specifiers that have specifierForm.
func satisfies(have string, specifiers []string) bool {
	return !slices.ContainsFunc(specifiers, func(specifier string) bool {
		parts := specifierForm.FindStringSubmatch(specifier)
		return !holds(have, parts[1], parts[2])
	})
}

func holds(have, operator, want string) bool {
	prefix, isPattern := strings.CutSuffix(want, ".*")
	a, b := parseVersion(have), parseVersion(prefix)
	order := a.compare(b)
	switch operator {
	case "===":
		return strings.EqualFold(have, want)
	case "==":
		return order == 0 || isPattern && a.startsWith(b.release)
	case "!=":
		return !holds(have, "==", want)
	case "~=":
		return order >= 0 && a.startsWith(b.release[:max(len(b.release)-1, 0)])
	}
	return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && strings.HasSuffix(operator, "=")
}

// version has a release's numbers, after its epoch, and the place of a pre-, post- or development release beside it.
type version struct {
	release []int
	suffix  [2]int
}

var (
	versionForm = regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)[-_.]?([a-z]*)[-_.]?(\d*)`)
	stages      = map[string]int{"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "c": -1, "rc": -1, "pre": -1, "preview": -1, "post": 1, "rev": 1, "r": 1}
)

func parseVersion(text string) (v version) {
	parts := versionForm.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return v
	}
	for digits := range strings.SplitSeq(parts[1]+"."+parts[2], ".") {
		number, _ := strconv.Atoi(digits) // No epoch is 0.
		v.release = append(v.release, number)
	}
	v.suffix[0] = stages[parts[3]]
	v.suffix[1], _ = strconv.Atoi(parts[4])
	return v
}

func (v version) padded(length int) []int {
	return slices.Concat(v.release, make([]int, length))[:length]
}

func (v version) startsWith(release []int) bool { return slices.Equal(v.padded(len(release)), release) }

func (v version) compare(other version) int {
	length := max(len(v.release), len(other.release))
	return cmp.Or(slices.Compare(v.padded(length), other.padded(length)), slices.Compare(v.suffix[:], other.suffix[:]))
}

// sandboxMarkers are the values of a marker's variables in the sandbox.
var sandboxMarkers = map[string]string{
	"python_version": pythonpack.Version, "python_full_version": pythonpack.Version + ".0", "implementation_version": pythonpack.Version + ".0",
	"implementation_name": "cpython", "platform_python_implementation": "CPython", "os_name": "posix", "sys_platform": "wasi",
	"platform_system": "wasi", "platform_machine": "wasm32", "platform_release": "", "platform_version": "",
}

var markerToken = regexp.MustCompile(`"[^"]*"|'[^']*'|not\s+in\b|[\w.]+|[<>=!~]+|\S`)

// applies reports whether the sandbox needs the dependency, for a package that is wanted with that extra.
func (r requirement) applies(extra string) (bool, error) {
	const mostTokens = 1000 // which bounds the recursion
	m := marker{tokens: markerToken.FindAllString(r.marker, -1), extra: extra}
	if len(m.tokens) == 0 {
		return true, nil
	}
	applies := len(m.tokens) <= mostTokens && m.either()
	if m.err != nil || len(m.tokens) > 0 {
		return false, fmt.Errorf("the dependency %s has a marker that can't be read: %.200s", r.name, r.marker)
	}
	return applies, nil
}

// marker evaluates as it parses.
type marker struct {
	tokens []string
	extra  string
	err    error
}

var errMarker = errors.New("malformed marker")

func (m *marker) next() (token string) {
	if len(m.tokens) > 0 {
		token, m.tokens = m.tokens[0], m.tokens[1:]
	}
	return token
}

func (m *marker) take(token string) bool {
	return len(m.tokens) > 0 && m.tokens[0] == token && m.next() == token
}

func (m *marker) either() bool {
	result := m.both()
	for m.take("or") {
		result = m.both() || result
	}
	return result
}

func (m *marker) both() bool {
	result := m.comparison()
	for m.take("and") {
		result = m.comparison() && result
	}
	return result
}

func (m *marker) comparison() bool {
	if m.take("(") {
		result := m.either()
		if !m.take(")") {
			m.err = errMarker
		}
		return result
	}
	first, operator, second := m.next(), m.next(), m.next()
	left, right := m.value(first), m.value(second)
	if first == "extra" || second == "extra" {
		left, right = normalised(left), normalised(right)
	}
	switch {
	case operator == "in":
		return strings.Contains(right, left)
	case strings.HasPrefix(operator, "not"):
		return !strings.Contains(right, left)
	case !specifierForm.MatchString(operator + "0"):
		m.err = errMarker
	case strings.HasSuffix(first, "_version") || strings.HasSuffix(second, "_version"):
		return holds(left, operator, right)
	}
	return operator == "==" && left == right || operator == "!=" && left != right
}

func (m *marker) value(token string) string {
	if len(token) > 1 && strings.ContainsAny(token[:1], `"'`) {
		return token[1 : len(token)-1]
	} else if token == "extra" {
		return m.extra
	}
	value, known := sandboxMarkers[strings.ReplaceAll(token, ".", "_")]
	if !known {
		m.err = errMarker
	}
	return value
}
