package risk

import (
	"fmt"
	"slices"
	"strings"
)

// Level orders files by risk. The riskiest is the smallest, so it sorts first.
// The zero Level is one that was not set.
type Level int

// The levels, riskiest first.
const (
	Money      Level = iota + 1
	Auth             // and privacy
	Deploy           // and production
	Data             // schemas, migrations, storage
	Runtime          // caches, queues, jobs, configuration
	UserFacing       // screens, messages, public interfaces
	Code             // nothing in the path stands out
	Docs             // and tests
)

var levelNames = [...]string{"money", "auth", "deploy", "data", "runtime", "user-facing", "code", "docs"}

func (l Level) String() string {
	if l < Money || l > Docs {
		return fmt.Sprintf("level(%d)", int(l))
	}
	return levelNames[l-Money]
}

// MarshalText writes the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name in any letter case.
func (l *Level) UnmarshalText(text []byte) error {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(text))), "_", "-")
	i := slices.Index(levelNames[:], name)
	if i < 0 {
		return fmt.Errorf("unknown risk level %q: use one of %s", text, strings.Join(levelNames[:], ", "))
	}
	*l = Money + Level(i)
	return nil
}
