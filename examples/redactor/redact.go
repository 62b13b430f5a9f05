package main

import "strings"

// keyPrefixes start the keys of OpenAI, Anthropic, Stripe, GitHub, GitLab, Slack, Google, AWS and Hugging Face, and a JWT.
var keyPrefixes = []string{
	"sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AIza", "AKIA", "ASIA", "hf_", "eyJ",
}

// redact replaces what it finds with a placeholder. It runs on the whole history before each request,
// so it is one pass over the words, and uses no regular expression.
func redact(text string, emails bool) string {
	var out strings.Builder
	copied, inAddress := 0, 0
	for i := 0; i < len(text); {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte("nrt", text[i+1]) >= 0 { // A result may be JSON.
			i += 2
			continue
		}
		rest := text[i:]
		n, what := key(rest), "key"
		if n == 0 && (i < 2 || text[i-1] != '.' || !isDigit(text[i-2])) { // which would be a fraction
			n, what = card(rest), "card number"
		}
		if n == 0 && emails && i >= inAddress {
			name := span(rest, "._%+-")
			n, what, inAddress = email(rest, name), "e-mail address", i+name
		}
		if n == 0 {
			i += max(span(rest, ""), 1)
			continue
		}
		out.WriteString(text[copied:i] + "[redacted " + what + "]")
		i += n
		copied = i
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// span counts the letters, digits and bytes of extra that text starts with.
func span(text, extra string) (n int) {
	for n < len(text) && (isLetter(text[n]) || isDigit(text[n]) || strings.IndexByte(extra, text[n]) >= 0) {
		n++
	}
	return n
}

// key, card and email give the length of what text starts with, or 0.
func key(text string) int {
	if strings.HasPrefix(text, "-----BEGIN ") && strings.Contains(text[:min(len(text), 40)], "PRIVATE KEY") {
		if end := strings.Index(text, "-----END "); end >= 0 {
			return end + len(text[end:]) - len(strings.TrimLeft(text[end:], "- ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		}
		return len(text)
	}
	for _, prefix := range keyPrefixes {
		if text[0] != prefix[0] || !strings.HasPrefix(text, prefix) {
			continue
		}
		// A key is long and has capitals or digits, unlike a name such as sk-learn-compatible-models.
		start := text[:span(text[:min(len(text), 48)], "_-")]
		if len(start) >= 20 && strings.ContainsAny(start[len(prefix):], "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
			return len(strings.TrimRight(text[:span(text, "_-.")], "."))
		}
	}
	return 0
}

// card takes 14 to 19 digits, which may be in groups, if they pass Luhn's check.
func card(text string) int {
	if text[0] < '2' || text[0] > '6' {
		return 0
	}
	var digits []byte
	for at := 0; ; at++ {
		group := text[at : at+span(text[at:], "")]
		if len(group) < 3 || len(digits)+len(group) > 19 || strings.Trim(group, "0123456789") != "" {
			return 0
		}
		digits, at = append(digits, group...), at+len(group)
		if len(digits) >= 14 && luhn(digits) {
			return at
		}
		if at == len(text) || text[at] != ' ' && text[at] != '-' {
			return 0
		}
	}
}

func luhn(digits []byte) bool {
	sum := 0
	for i, digit := range digits {
		n := int(digit - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2/10 + n*2%10
		}
		sum += n
	}
	return sum%10 == 0
}

// email is given the length of what may be the name before the @.
func email(text string, name int) int {
	if name == 0 || name == len(text) || text[name] != '@' || text[:name] == "git" {
		return 0
	}
	domain := text[name+1:]
	domain = strings.TrimRight(domain[:span(domain, ".-")], ".-")
	if dot := strings.LastIndexByte(domain, '.'); dot < 1 || len(domain)-dot < 3 || !isLetter(domain[dot+1]) {
		return 0
	}
	return name + 1 + len(domain)
}
