package report

import (
	"fmt"
	"strings"
	"time"

	"reanchor/internal/config"
)

// DefaultPeriod is how far back `reanchor report --all` looks.
const DefaultPeriod = 24 * time.Hour

// ParseSince reads the value of --since: a length of time, a day, a time of day, or a day and a time. It means the latest
// such moment that is not after now, in now's time zone.
func ParseSince(value string, now time.Time) (time.Time, error) {
	since, ok := parseMoment(strings.TrimSpace(value), now)
	if !ok {
		return since, fmt.Errorf("--since cannot read %q; give a duration (12h, 2d, 1w), a time (22:00), "+
			"or a day (yesterday, friday, %s)", value, now.Format(time.DateOnly))
	}
	if since.After(now) {
		return since, fmt.Errorf("--since %s is in the future", value)
	}
	return since, nil
}

func parseMoment(value string, now time.Time) (time.Time, bool) {
	if exact, err := time.Parse(time.RFC3339, value); err == nil {
		return exact, true
	}
	if local, err := time.ParseInLocation("2006-01-02T15:04", value, now.Location()); err == nil {
		return local, true
	}
	value = strings.ToLower(value)
	var length config.Duration
	if length.Set(strings.TrimSuffix(value, " ago")) == nil {
		return now.Add(-time.Duration(length)), true
	}
	if today, ok := atTimeOfDay(now, value); ok && today.After(now) {
		return today.AddDate(0, 0, -1), true
	} else if ok {
		return today, true
	}
	name, clock, _ := strings.Cut(value, " ")
	day, ok := parseDay(name, now)
	if !ok {
		return day, false
	}
	if clock == "" {
		clock = "0:00"
	}
	return atTimeOfDay(day, clock)
}

// parseDay returns some moment of the day that is named.
func parseDay(name string, now time.Time) (time.Time, bool) {
	switch name {
	case "today":
		return now, true
	case "yesterday":
		return now.AddDate(0, 0, -1), true
	}
	for back := range 7 {
		day := now.AddDate(0, 0, -back)
		if weekday := strings.ToLower(day.Weekday().String()); name == weekday || name == weekday[:3] {
			return day, true
		}
	}
	day, err := time.ParseInLocation(time.DateOnly, name, now.Location())
	return day, err == nil
}

func atTimeOfDay(day time.Time, clock string) (time.Time, bool) {
	for _, layout := range []string{"15:04", time.TimeOnly, "3pm", "3:04pm"} {
		if at, err := time.Parse(layout, strings.ReplaceAll(clock, " ", "")); err == nil {
			return time.Date(day.Year(), day.Month(), day.Day(), at.Hour(), at.Minute(), at.Second(), 0, day.Location()), true
		}
	}
	return time.Time{}, false
}
