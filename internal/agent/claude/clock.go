package claude

import (
	"strings"
	"time"
)

// justPast is how far behind a stated time may lie and still be today's: it is cut to the minute.
const justPast = 10 * time.Minute

// timeAfter reads the time that follows lead in claude's words, such as "11:55am (UTC)" or
// "Jan 2, 3pm (Asia/Tokyo)", as its next occurrence from now. It is zero if there is none.
func timeAfter(lead, words string, now time.Time) time.Time {
	_, stated, found := strings.Cut(words, lead)
	if !found || now.IsZero() {
		return time.Time{}
	}
	stated, _, _ = strings.Cut(stated, "·")
	stated, zoneName, zoned := strings.Cut(stated, "(")
	zone := time.Local
	if zoned {
		zoneName, _, _ = strings.Cut(zoneName, ")")
		var err error
		zone, err = time.LoadLocation(zoneName)
		if err != nil {
			return time.Time{}
		}
	}
	stated, now = strings.TrimSpace(strings.Replace(stated, " at ", ", ", 1)), now.In(zone)
	for _, date := range []string{"", "Jan 2, ", "Jan 2, 2006, "} {
		for _, clock := range []string{"3pm", "3:04pm", "15:04"} {
			if t, err := time.ParseInLocation(date+clock, stated, zone); err == nil {
				return next(t, date != "", now).UTC()
			}
		}
	}
	return time.Time{}
}

// next gives t the year, or else the whole date, that it lacks.
func next(t time.Time, dated bool, now time.Time) time.Time {
	if t.Year() != 0 {
		return t
	}
	for ahead := -1; ; ahead++ {
		year, month, day := now.Year(), now.Month(), now.Day()+ahead
		if dated {
			year, month, day = now.Year()+ahead, t.Month(), t.Day()
		}
		if at := time.Date(year, month, day, t.Hour(), t.Minute(), 0, 0, now.Location()); now.Sub(at) < justPast {
			return at
		}
	}
}
