package config

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
)

// Duration is a length of time, written as in 90s, 1h30m, 90 min, 2w or 1 hour and 30 minutes.
type Duration time.Duration

func (d *Duration) Set(written string) error {
	rest := strings.ToLower(strings.TrimSpace(written))
	if rest == "0" {
		*d = 0
		return nil
	}
	isNumeric := func(r rune) bool { return r == '.' || r >= '0' && r <= '9' }
	if number, after := cutWhile(rest, isNumeric); number != "" && after == "" {
		return fmt.Errorf("give a duration with a unit, such as %[1]ss, %[1]sm or %[1]sh", number)
	}
	var total time.Duration
	for {
		var number, name string
		number, rest = cutWhile(rest, isNumeric)
		name, rest = cutWhile(rest, unicode.IsLetter)
		unit, times := unitOfTime(name)
		part, err := time.ParseDuration(number + unit)
		if err != nil || times == 0 {
			return errors.New("give a duration with a unit, such as 90s, 30m, 8h or 2 weeks")
		}
		if part > (math.MaxInt64-total)/times {
			return errors.New("it is longer than the limit of 292 years")
		}
		total += part * times
		if rest == "" {
			*d = Duration(total)
			return nil
		}
		rest = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(rest, ",")), "and "))
	}
}

// cutWhile returns the start of s whose characters all match, and the rest without its leading space.
func cutWhile(s string, matches func(rune) bool) (start, rest string) {
	rest = strings.TrimLeftFunc(s, matches)
	return s[:len(s)-len(rest)], strings.TrimSpace(rest)
}

// unitOfTime returns a unit as a multiple of one that time.ParseDuration knows. The multiple is 0 for any other word.
func unitOfTime(name string) (unit string, times time.Duration) {
	switch name {
	case "ns", "us", "µs", "μs", "ms":
		return name, 1
	case "msec", "msecs", "millisecond", "milliseconds":
		return "ms", 1
	case "s", "sec", "secs", "second", "seconds":
		return "s", 1
	case "m", "min", "mins", "minute", "minutes":
		return "m", 1
	case "h", "hr", "hrs", "hour", "hours":
		return "h", 1
	case "d", "day", "days":
		return "h", 24
	case "w", "wk", "wks", "week", "weeks":
		return "h", 7 * 24
	case "mo", "month", "months":
		return "h", 30 * 24
	case "y", "yr", "yrs", "year", "years":
		return "h", 365 * 24
	}
	return "", 0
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
