package report

import (
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 4, 8, 30, 0, 0, time.FixedZone("", 3600)) // a Wednesday
	for value, want := range map[string]string{
		"12h": "03-03 20:30", "90m": "03-04 07:00", "2d": "03-02 08:30", "1d12h": "03-02 20:30", "1w": "02-25 08:30",
		"2 days ago": "03-02 08:30", "1 hour": "03-04 07:30", "2 weeks": "02-18 08:30",
		"22:00": "03-03 22:00", "7:15": "03-04 07:15", "10 PM": "03-03 22:00",
		"today": "03-04 00:00", "Yesterday": "03-03 00:00", "yesterday 18:00": "03-03 18:00", "friday": "02-27 00:00", "mon 9am": "03-02 09:00",
		"2026-03-01": "03-01 00:00", "2026-03-01 22:00": "03-01 22:00", "2026-03-01T22:00": "03-01 22:00", "2026-03-01T22:00:00Z": "03-01 23:00",
	} {
		since, err := ParseSince(value, now)
		if got := since.In(now.Location()).Format("01-02 15:04"); err != nil || got != want {
			t.Errorf("%q: got %s and %v, want %s", value, got, err, want)
		}
	}
	for value, want := range map[string]string{
		"": "cannot read", "12": "12h, 2d", "-3h": "cannot read", "soon": "cannot read", "25:00": "cannot read", "2026-02-30": "cannot read",
		"99999w": "cannot read", "2027-01-01": "in the future", "today 22:00": "in the future",
	} {
		if _, err := ParseSince(value, now); err == nil {
			t.Errorf("%q was accepted", value)
		} else {
			fixture.WantText(t, err.Error(), want)
		}
	}
}
