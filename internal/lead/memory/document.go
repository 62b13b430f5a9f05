package memory

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

// Document is what is remembered about one user. Its JSON is the API's and the export's.
// Times are RFC 3339, or empty for never. Package deerflow declares the same shape for
// its users, since an alias would hide the fields from its documentation; a test there
// keeps the two alike.
type Document struct {
	Version     string `json:"version"`
	LastUpdated string `json:"lastUpdated"`
	User        struct {
		WorkContext     Section `json:"workContext"`
		PersonalContext Section `json:"personalContext"`
		TopOfMind       Section `json:"topOfMind"`
	} `json:"user"`
	History struct {
		RecentMonths       Section `json:"recentMonths"`
		EarlierContext     Section `json:"earlierContext"`
		LongTermBackground Section `json:"longTermBackground"`
	} `json:"history"`
	Facts []Fact `json:"facts"`
}

// Section is a short text on one side of the user's life.
type Section struct {
	Summary   string `json:"summary"`
	UpdatedAt string `json:"updatedAt"`
}

// Fact is one thing known about the user.
type Fact struct {
	ID       string `json:"id"`
	Content  string `json:"content"`
	Category string `json:"category"`
	// Confidence is from 0 to 1.
	Confidence float64 `json:"confidence"`
	CreatedAt  string  `json:"createdAt"`
	// Source is the ID of the thread that the fact came from, or "manual" if the user wrote or corrected it.
	Source string `json:"source"`
}

const (
	documentVersion = "1.0"
	sourceManual    = "manual"

	// The most characters in a fact, a section, and any other text of a document.
	maxFactChars    = 2000
	maxSectionChars = 4000
	maxLabelChars   = 128
)

type namedSection struct {
	key, label string
	*Section
}

func (d *Document) sections() []namedSection {
	return []namedSection{
		{"workContext", "Work", &d.User.WorkContext},
		{"personalContext", "Personal", &d.User.PersonalContext},
		{"topOfMind", "Current focus", &d.User.TopOfMind},
		{"recentMonths", "Recent months", &d.History.RecentMonths},
		{"earlierContext", "Earlier", &d.History.EarlierContext},
		{"longTermBackground", "Background", &d.History.LongTermBackground},
	}
}

func (d *Document) fact(id string) (int, error) {
	i := slices.IndexFunc(d.Facts, func(f Fact) bool { return f.ID == id })
	if i < 0 {
		return 0, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return i, nil
}

// complete fills in what a fact's author may leave out, and checks the rest.
func (f *Fact) complete() error {
	f.Content = strings.TrimSpace(f.Content)
	f.Category = cmp.Or(strings.TrimSpace(f.Category), "context")
	f.ID = cmp.Or(f.ID, "fact_"+strings.ToLower(rand.Text()[:12]))
	f.CreatedAt, f.Source = cmp.Or(f.CreatedAt, now()), cmp.Or(f.Source, sourceManual)
	switch {
	case f.Content == "" || tooLong(maxFactChars, f.Content):
		err := fmt.Errorf("%w: a fact's content must have 1 to %d characters", ErrInvalid, maxFactChars)
		return errcode.With(err, "fact_length", "max", maxFactChars)
	case !(f.Confidence >= 0 && f.Confidence <= 1):
		return fmt.Errorf("%w: a fact's confidence must be from 0 to 1", ErrInvalid)
	case tooLong(maxLabelChars, f.ID, f.Category, f.CreatedAt, f.Source):
		return fmt.Errorf("%w: a fact's id, category, createdAt and source can have at most %d characters", ErrInvalid, maxLabelChars)
	}
	return nil
}

// complete is Fact.complete for a whole document that comes from outside.
func (d *Document) complete(maxFacts int) error {
	if major, _, _ := strings.Cut(d.Version, "."); major != "1" {
		return fmt.Errorf("%w: version is %.20q; want %q, as in an export", ErrInvalid, d.Version, documentVersion)
	}
	if len(d.Facts) > maxFacts {
		err := fmt.Errorf("%w: %d facts are more than memory.max_facts, which is %d", ErrInvalid, len(d.Facts), maxFacts)
		return errcode.With(err, "too_many_facts", "count", len(d.Facts), "max", maxFacts)
	}
	for _, section := range d.sections() {
		if tooLong(maxSectionChars, section.Summary) || tooLong(maxLabelChars, section.UpdatedAt) {
			err := fmt.Errorf("%w: %s is too long; a summary can have %d characters", ErrInvalid, section.key, maxSectionChars)
			return errcode.With(err, "summary_length", "max", maxSectionChars)
		}
	}
	d.Facts = slices.Clone(d.Facts)
	for i := range d.Facts {
		if err := d.Facts[i].complete(); err != nil {
			return fmt.Errorf("facts[%d]: %w", i, err)
		}
		if first, _ := d.fact(d.Facts[i].ID); first != i {
			return fmt.Errorf("%w: two facts have the id %q", ErrInvalid, d.Facts[i].ID)
		}
	}
	return nil
}

func tooLong(limit int, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return utf8.RuneCountInString(text) > limit })
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }
