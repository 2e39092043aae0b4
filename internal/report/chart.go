package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// The plot's size, in the units of the page's viewBox. Each unit of width is a column.
const (
	plotWidth  = 880
	plotHeight = 200
)

// chart plots context use over time. It keeps only one summary per column, however long the run.
type chart struct {
	from, to     time.Time
	columns      [plotWidth + 1]column
	peak, window int64
}

type column struct {
	first, high, low, last  int64 // of its measurements; an average would hide peaks
	reset, restart, waiting bool
	ended                   bool // the context that was last measured ends here
}

func (c *chart) x(t time.Time) int {
	share := float64(t.Sub(c.from)) / float64(max(c.to.Sub(c.from), 1))
	return int(min(max(share, 0), 1) * plotWidth)
}

func (c *chart) addEvent(e protocol.Event) {
	if e.Subagent != "" {
		return
	}
	at := &c.columns[c.x(e.Time)]
	switch e.Kind {
	case protocol.Measured:
		if used := e.Tokens.Context; used > 0 {
			if at.first == 0 {
				at.first, at.low = used, used
			}
			at.high, at.low, at.last, at.ended = max(at.high, used), min(at.low, used), used, false
			c.peak, c.window = max(c.peak, used), max(c.window, e.Tokens.Window)
		}
	case protocol.Reset:
		at.reset, at.ended = true, true
	case protocol.Restarting:
		at.restart = at.restart || !event.IsNextRound(e)
	case protocol.Ended:
		at.ended = true
	}
}

func (c *chart) markWaiting(from, to time.Time) {
	for x := c.x(from); x <= c.x(to); x++ {
		c.columns[x].waiting = true
	}
}

// drawing is a chart as SVG paths and labels.
type drawing struct {
	Line, Area, Resets, Restarts, Waits string
	Levels, Times                       []axisLabel
	Caption                             string
}

type axisLabel struct {
	At   int
	Text string
}

func (c *chart) draw() drawing {
	var resets, restarts, waits strings.Builder
	for x, at := range c.columns {
		if at.reset {
			fmt.Fprintf(&resets, "M%d %dv8", x, plotHeight+4)
		}
		if at.restart {
			fmt.Fprintf(&restarts, "M%d -3l-4 -8h8z", x)
		}
		if at.waiting {
			fmt.Fprintf(&waits, "M%d 0h1v%dh-1z", x, plotHeight)
		}
	}
	d := drawing{Resets: resets.String(), Restarts: restarts.String(), Waits: waits.String(), Times: c.timeLabels()}
	if c.peak == 0 {
		d.Caption = "The agent did not report its context usage."
		return d
	}
	d.Caption = "Peak: " + formatTokens(c.peak) + " tokens"
	if c.window > 0 {
		d.Caption += " of " + formatTokens(c.window)
	}
	top := max(c.peak, c.window)
	for quarter := range int64(5) {
		d.Levels = append(d.Levels, axisLabel{int(plotHeight - quarter*plotHeight/4), formatTokens(top / 4 * quarter)})
	}
	d.Line, d.Area = c.curve(top)
	return d
}

// curve draws each measurement as a step, with a gap wherever a context or a launch ended.
func (c *chart) curve(top int64) (line, area string) {
	y := func(used int64) int { return plotHeight - int(float64(used)/float64(top)*plotHeight) }
	var stretch strings.Builder
	start := 0
	for x, at := range c.columns {
		if at.first > 0 {
			if stretch.Len() == 0 {
				start = x
				fmt.Fprintf(&stretch, "M%d %d", x, y(at.first))
			}
			fmt.Fprintf(&stretch, "H%d", x)
			for _, level := range slices.Compact([]int{y(at.first), y(at.high), y(at.low), y(at.last)}) {
				fmt.Fprintf(&stretch, "V%d", level)
			}
		}
		if stretch.Len() > 0 && (at.ended || x == plotWidth) {
			fmt.Fprintf(&stretch, "H%d", x)
			line += stretch.String()
			area += fmt.Sprintf("%sV%dH%dz", stretch.String(), plotHeight, start)
			stretch.Reset()
		}
	}
	return line, area
}

// timeLabels labels the axis at round local times.
func (c *chart) timeLabels() (labels []axisLabel) {
	const most, day = 9, 24 * time.Hour
	span := c.to.Sub(c.from)
	step := (span/most/day + 1) * day
	for _, round := range []time.Duration{
		time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute,
		30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	} {
		if span/round < most {
			step = min(step, round)
		}
	}
	_, offset := c.from.Local().Zone()
	zone := time.Duration(offset) * time.Second
	previous := c.from
	for t := c.from.Add(zone).Truncate(min(step, day)).Add(step - zone); !t.After(c.to) && len(labels) <= most; t = t.Add(step) {
		text := formatTime(t, previous)
		if step < time.Minute {
			text = t.Local().Format(time.TimeOnly)
		}
		labels, previous = append(labels, axisLabel{c.x(t), text}), t
	}
	return labels
}
