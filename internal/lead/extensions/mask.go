package extensions

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Mask stands for a secret: the value of a variable or a header, and the
// password and query values of a URL, also among a command's arguments.
const Mask = "***"

var (
	urlPassword   = regexp.MustCompile(`(://[^/:@]*:)[^/]+@`)
	urlQueryValue = regexp.MustCompile(`([?&][^=&#]+=)[^&#]+`)
)

func maskURL(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlQueryValue.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+Mask+"@"), "${1}"+Mask)
}

// urlSecrets returns what maskURL hides.
func urlSecrets(text string) (secrets []string) {
	if !strings.Contains(text, "://") {
		return nil
	}
	for _, match := range slices.Concat(urlPassword.FindAllStringSubmatch(text, -1), urlQueryValue.FindAllStringSubmatch(text, -1)) {
		secrets = append(secrets, strings.TrimSuffix(strings.TrimPrefix(match[0], match[1]), "@"))
	}
	return secrets
}

// masked changes the maps and the slice of s, which the caller must own.
func (s Server) masked() Server {
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for key := range values {
			values[key] = Mask
		}
	}
	for i, arg := range s.Args {
		s.Args[i] = maskURL(arg)
	}
	s.URL = maskURL(s.URL)
	return s
}

func (s Server) cloned() Server {
	s.Env, s.Headers, s.Args = maps.Clone(s.Env), maps.Clone(s.Headers), slices.Clone(s.Args)
	return s
}

// unmasked puts back the secrets of stored. A mask that stands for nothing is
// refused, or it would be saved as the secret.
func (s Server) unmasked(stored Server) (Server, error) {
	s = s.cloned()
	errs := []error{unmaskValues(s.Env, stored.Env), unmaskValues(s.Headers, stored.Headers)}
	unused := slices.Clone(stored.Args)
	for i := range s.Args {
		errs = append(errs, unmaskURL(&s.Args[i], unused))
	}
	errs = append(errs, unmaskURL(&s.URL, []string{stored.URL}))
	return s, errors.Join(errs...)
}

func unmaskValues(values, stored map[string]string) error {
	for key, value := range values {
		if value != Mask {
			continue
		}
		secret, ok := stored[key]
		if !ok {
			return fmt.Errorf("%s is %s, but no value is stored; send the real one", key, Mask)
		}
		values[key] = secret
	}
	return nil
}

// unmaskURL uses up the stored URL that it matches, so that two URLs which
// differ only in their secrets each get their own back.
func unmaskURL(text *string, stored []string) error {
	if !strings.Contains(*text, "://") || !strings.Contains(*text, Mask) {
		return nil
	}
	i := slices.IndexFunc(stored, func(url string) bool { return maskURL(url) == *text })
	if i < 0 {
		return fmt.Errorf("a changed URL contains %s; send it whole", Mask)
	}
	*text, stored[i] = stored[i], ""
	return nil
}
