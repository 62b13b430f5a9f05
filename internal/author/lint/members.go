package lint

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// span is a part of a script's text.
type span struct{ from, to int }

func (s *script) textOf(at span) string { return s.text[at.from:at.to] }

// tokenAt gives the token that begins at an offset, or else the one before it.
func (s *script) tokenAt(offset int) (t token, exact bool) {
	i, exact := slices.BinarySearchFunc(s.tokens, offset, func(t token, offset int) int { return cmp.Compare(t.offset, offset) })
	if !exact {
		i--
	}
	if i < 0 {
		return token{line: 1}, false
	}
	return s.tokens[i], exact
}

// atom matches a string, a comment or a regular expression, in which a bracket or a comma means nothing.
var atom = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//.*|/\*(?s:.*?)\*/|/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/)`)

// members splits the object or the list that opens at an offset at its own commas.
// It gives none for one that does not close.
func (s *script) members(open int) (all []span) {
	var within []byte // what is open: a bracket, or a backtick
	start := open + 1
	for i := open; i < len(s.text); i++ {
		c, inTemplate := s.text[i], len(within) > 0 && within[len(within)-1] == '`'
		switch {
		case inTemplate && c == '\\':
			i++
		case inTemplate && strings.HasPrefix(s.text[i:], "${"):
			within, i = append(within, '{'), i+1
		case inTemplate && c != '`':
		case c == '"' || c == '\'' || c == '/' && !s.divides(i):
			end := i + max(1, len(atom.FindString(s.text[i:])))
			if isComment := c == '/' && end > i+1 && (s.text[i+1] == '/' || s.text[i+1] == '*'); isComment && strings.TrimSpace(s.text[start:i]) == "" {
				start = end
			}
			i = end - 1
		case !inTemplate && strings.IndexByte("{[(`", c) >= 0:
			within = append(within, c)
		case len(within) > 1 && strings.IndexByte("}])`", c) >= 0:
			within = within[:len(within)-1]
		case len(within) == 1 && strings.IndexByte(",}])", c) >= 0:
			member := strings.TrimLeft(s.text[start:i], " \n")
			if member != "" {
				all = append(all, span{i - len(member), i - len(member) + len(strings.TrimSpace(member))})
			}
			if c != ',' {
				return all
			}
			start = i + 1
		}
	}
	return nil
}

// divides tells a division, which has a space or an equals sign after it and is no token, from a regular expression.
func (s *script) divides(slash int) bool {
	_, isToken := s.tokenAt(slash)
	return !isToken && (strings.HasPrefix(s.text[slash:], "/ ") || strings.HasPrefix(s.text[slash:], "/= "))
}

var (
	isName     = regexp.MustCompile(`^` + identifier + `$`)
	isLiteral  = regexp.MustCompile(`^(?:` + literal + `)$`)
	memberHead = regexp.MustCompile(`^(async )?"?(` + identifier + `)"?(: |\(|$)`)
)

// resolve gives what is assigned to a name, with all the text after it, if that is done only once.
// It gives any other expression as it is.
func (s *script) resolve(at span) span {
	if !isName.MatchString(s.textOf(at)) {
		return at
	}
	var values []span
	assigns := " " + s.textOf(at) + " = "
	for from := 0; len(values) < 2; {
		i := strings.Index(s.text[from:], assigns)
		if i < 0 {
			break
		}
		from += i + len(assigns)
		if _, isCode := s.tokenAt(from - len(assigns) + 1); isCode {
			values = append(values, span{from, len(s.text)})
		}
	}
	if len(values) == 1 {
		return values[0]
	}
	return at
}

// endsAlone matches the end of a literal to which nothing more is done, such as .map(…).
var endsAlone = regexp.MustCompile(`^[\s,]*[}\]]\s*[,;)}\]]`)

// list gives the members of an expression that is only a literal which begins with open, or else none.
func (s *script) list(at span, open byte) []span {
	at = s.resolve(at)
	if at.to == at.from || s.text[at.from] != open {
		return nil
	}
	all := s.members(at.from)
	if len(all) == 0 || !endsAlone.MatchString(s.text[all[len(all)-1].to:]) {
		return nil
	}
	return all
}

// object gives the values of an object literal by key. That of a method is the whole method.
// If whole is false, it may have other keys too.
func (s *script) object(at span) (values map[string]span, whole bool) {
	members := s.list(at, '{')
	values, whole = map[string]span{}, members != nil
	for _, member := range members {
		head := memberHead.FindStringSubmatch(s.textOf(member))
		if head == nil { // A spread or a computed key may replace any that came before.
			clear(values)
			whole = false
			continue
		}
		if head[3] == ": " {
			member.from += len(head[0])
		}
		values[head[2]] = member
	}
	return values, whole
}

// literalOf gives the literal that an expression is or names, or "" if that is not certain.
func (s *script) literalOf(at span) string {
	if text := s.textOf(at); isName.MatchString(text) || isLiteral.MatchString(text) && !strings.Contains(text, "${") {
		return s.value(text)
	}
	return ""
}
