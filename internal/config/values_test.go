package config

import (
	"testing"
	"time"
)

func TestCountsAsPeopleWriteThem(t *testing.T) {
	const refused = -1
	for written, want := range map[string]Count{
		"0": 0, "5": 5, "200_000": 200_000, "200,000": 200_000, "200 000": 200_000, "500K": 500_000, "1.1m": 1_100_000,
		"200.000": refused, "1,5m": refused, "1,5": refused, "-1": refused, "": refused, "nan": refused, "1e99": refused,
	} {
		got := Count(refused)
		if err := got.Set(written); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q = %d, %v; want %d", written, got, err, want)
		}
	}
}

func TestDaysInADuration(t *testing.T) {
	for written, want := range map[string]time.Duration{"7d": 168 * time.Hour, "1D 12h": 36 * time.Hour, "d": 0, "1.5d": 0, "1d-2h": 0} {
		var got Duration
		if err := got.Set(written); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%q = %s, %v; want %s", written, got, err, want)
		}
	}
}
