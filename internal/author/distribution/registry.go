package distribution

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// Scheme may begin a reference, to tell it from a file's path.
const Scheme = "oci://"

// IsReference reports whether text names a place in a registry. Without the
// scheme it must begin with a host, as Docker tells one: by a dot, a port or
// the name localhost.
func IsReference(text string) bool {
	host, _, _ := strings.Cut(text, "/")
	_, err := registry.ParseReference(text)
	return strings.HasPrefix(text, Scheme) ||
		err == nil && !strings.HasPrefix(host, ".") && (strings.ContainsAny(host, ".:") || host == "localhost")
}

// repository connects with Docker's credentials: those in $DOCKER_CONFIG or
// ~/.docker, and the helpers named there.
func (c Client) repository(reference string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(strings.TrimPrefix(reference, Scheme))
	if err != nil {
		return nil, fmt.Errorf("%w; write it as oci://registry.example.com/team/name:1.0.0, in lower case", err)
	}
	logins, err := dockerLogins()
	if err != nil {
		return nil, fmt.Errorf("reading Docker's credentials: %w", err)
	}
	host := url.URL{Host: repository.Reference.Registry}
	repository.PlainHTTP = c.PlainHTTP || isLoopback(host.Hostname())
	repository.Client = &auth.Client{
		Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins),
		Header: http.Header{"User-Agent": {"deerflow"}},
	}
	return repository, nil
}

// dockerLogins has none for a process with no home, such as a service's.
func dockerLogins() (credentials.Store, error) {
	if _, err := os.UserHomeDir(); err != nil && os.Getenv("DOCKER_CONFIG") == "" {
		return credentials.NewMemoryStore(), nil
	}
	return credentials.NewStoreFromDocker(credentials.StoreOptions{})
}

func origin(r registry.Reference) string {
	return Scheme + strings.ToLower(r.Registry) + "/" + r.Repository
}

// explain adds the fix to a registry's refusal.
func explain(err error, r registry.Reference) error {
	response, _ := errors.AsType[*errcode.ErrorResponse](err)
	refused := response != nil && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden)
	switch {
	case refused || errors.Is(err, auth.ErrBasicCredentialNotFound):
		return fmt.Errorf("%w; check the name, and sign in with `docker login %s`", err, r.Registry)
	case errors.Is(err, errdef.ErrNotFound):
		return fmt.Errorf("%w; check the name and the tag", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%w; --plain-http allows a registry without TLS", err)
	}
	return err
}
