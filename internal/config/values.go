package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// Count is a whole number, written as in 5, 200_000, 200,000, 500k or 1.5m.
type Count int64

// maxCount keeps sums of counts far from overflow.
const maxCount = 1e15

func (n *Count) Set(s string) error {
	s, scale := strings.ToLower(strings.NewReplacer("_", "", " ", "").Replace(s)), 1.0
	if digits, found := strings.CutSuffix(s, "k"); found {
		s, scale = digits, 1e3
	} else if digits, found := strings.CutSuffix(s, "m"); found {
		s, scale = digits, 1e6
	} else if hasThousandsGroups(s) {
		s = strings.ReplaceAll(s, ",", "")
	}
	value, err := strconv.ParseFloat(s, 64)
	value *= scale
	inRange := value >= 0 && value <= maxCount          // false for NaN
	ambiguous := scale == 1 && strings.Contains(s, ".") // 200.000 may mean 200,000
	if err != nil || !inRange || ambiguous {
		return errors.New("give a whole number, as in 5, 200000, 500k or 1.5m")
	}
	*n = Count(value + 0.5)
	return nil
}

// hasThousandsGroups reports whether three characters follow each comma.
func hasThousandsGroups(s string) bool {
	for _, group := range strings.Split(s, ",")[1:] {
		if len(group) != 3 {
			return false
		}
	}
	return true
}

func (n *Count) Type() string { return "number" }

func (n Count) String() string { return strconv.FormatInt(int64(n), 10) }

func (n *Count) UnmarshalText(text []byte) error { return setFromText(n, text) }

// UnmarshalJSON reads a frozen value, which is a number.
func (n *Count) UnmarshalJSON(data []byte) error { return n.UnmarshalText(data) }

// Duration is a length of time, written as in 90s, 30m, 8h, 1h30m or 7d.
type Duration time.Duration

func (d *Duration) Set(s string) error {
	s = strings.ToLower(strings.ReplaceAll(s, " ", ""))
	var days time.Duration
	if count, rest, found := strings.Cut(s, "d"); found {
		if n, err := strconv.ParseUint(count, 10, 16); err == nil {
			days, s = time.Duration(n)*24*time.Hour, cmp.Or(rest, "0")
		}
	}
	parsed, err := time.ParseDuration(s)
	if err != nil || parsed < 0 {
		return errors.New("give a length of time with its unit, as in 90s, 30m or 8h")
	}
	*d = Duration(days + parsed)
	return nil
}

func (d *Duration) Type() string { return "duration" }

func (d Duration) String() string {
	if d == 0 {
		return "0"
	}
	return strings.Replace(strings.Replace(time.Duration(d).String(), "m0s", "m", 1), "h0m", "h", 1)
}

func (d *Duration) UnmarshalText(text []byte) error { return setFromText(d, text) }

func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// List is a setting that each source adds to, so that a project cannot drop what the user listed.
type List []string

// UnmarshalYAML adds a sequence, or a single value.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return l.Set(node.Value)
	}
	var items []string
	err := node.Decode(&items)
	*l = append(*l, items...)
	return err
}

func (l *List) Set(item string) error {
	*l = append(*l, item)
	return nil
}

func (l *List) Type() string { return "string" }

func (l *List) String() string { return strings.Join(*l, ", ") }

// setFromText parses a value in a file as its flag would.
func setFromText(value pflag.Value, text []byte) error {
	if err := value.Set(string(text)); err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	return nil
}
