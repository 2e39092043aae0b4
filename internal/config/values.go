package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Count is a whole number, written as in 5, 200_000, 200,000, 500k or 1.5m.
type Count int64

// maxCount keeps sums of counts far from overflow.
const maxCount = 1e15

// Set reads a flag's value.
func (n *Count) Set(s string) error {
	s, scale := strings.ToLower(strings.NewReplacer("_", "", " ", "").Replace(s)), 1.0
	if digits, found := strings.CutSuffix(s, "k"); found {
		s, scale = digits, 1e3
	} else if digits, found := strings.CutSuffix(s, "m"); found {
		s, scale = digits, 1e6
	} else if grouped(s) {
		s = strings.ReplaceAll(s, ",", "")
	}
	value, err := strconv.ParseFloat(s, 64)
	// A point without a suffix may be a separator of thousands.
	value *= scale
	if err != nil || !(value >= 0 && value <= maxCount) || scale == 1 && strings.Contains(s, ".") {
		return errors.New("give a whole number, as in 5, 200000, 500k or 1.5m")
	}
	*n = Count(value + 0.5)
	return nil
}

// grouped says whether each comma stands before three digits.
func grouped(s string) bool {
	for _, group := range strings.Split(s, ",")[1:] {
		if len(group) != 3 {
			return false
		}
	}
	return true
}

// Type names the flag's kind of value.
func (n *Count) Type() string { return "number" }

func (n Count) String() string { return strconv.FormatInt(int64(n), 10) }

// UnmarshalText reads a file's value.
func (n *Count) UnmarshalText(text []byte) error {
	if err := n.Set(string(text)); err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	return nil
}

// UnmarshalJSON reads a frozen value, which is a number.
func (n *Count) UnmarshalJSON(data []byte) error { return n.UnmarshalText(data) }
