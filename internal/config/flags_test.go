package config

import (
	"testing"
	"time"

	"reanchor/protocol"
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
	for written, want := range map[string]time.Duration{"7d": 168 * time.Hour, "1D 12h": 36 * time.Hour, "d": 0, "1.5d": 36 * time.Hour, "1d-2h": 0} {
		var got Duration
		if err := got.Set(written); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%q = %s, %v; want %s", written, got, err, want)
		}
	}
}

func TestMarksAsPeopleWriteThem(t *testing.T) {
	const refused = -1
	for written, want := range map[string]Mark{
		"70%": 70, "70 %": 70, "70": 70, "0.7": 70, "1.0": 100, "72.5%": 73, "150k": 150_000, "150,000": 150_000, "Off": 0,
		"120%": refused, "70.5": refused, "0,7": refused, "much": refused,
	} {
		got := Mark(refused)
		if err := got.UnmarshalText([]byte(written)); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q = %d, %v; want %d", written, got, err, want)
		}
	}
}

func TestPressure(t *testing.T) {
	defaults := Default().Context
	for _, c := range []struct {
		settings     Context
		used, window int64
		want         string
	}{
		{defaults, 49, 100, PressureLow},
		{defaults, 50, 100, PressureMedium},
		{defaults, 70, 100, PressureHigh},
		{defaults, 70, 0, PressureUnknown},
		{Context{Window: 1000, CheckpointAt: 70}, 70, 100, PressureLow},
		{Context{ResetAt: 150}, 150, 0, PressureHigh},
	} {
		if got := c.settings.Pressure(protocol.Tokens{Context: c.used, Window: c.window}); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
