package claude

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/agent"
)

// Sizes in tokens, as /context shows them. Hooks report only the most that the model holds.
const (
	smallestWindow = 100_000
	smallWindow    = 200_000
	autoWindow     = 400_000
	largeWindow    = 1_000_000
	// Claude Code compacts when only summaryRoom and compactBuffer are left of the window.
	summaryRoom   = 20_000
	compactBuffer = 13_000
)

func compactionPoint(window int64) int64 { return window - summaryRoom - compactBuffer }

// usageOf takes a model for a new one, unless it is among the older ones. Those have the large window only on request.
func usageOf(model string, tokens int64) agent.Usage {
	usage := agent.Usage{Tokens: tokens, Window: compactionPoint(autoWindow), MaxWindow: compactionPoint(largeWindow), Model: model}
	older := []string{"claude-3", "-4-0", "-4-1", "-4-2025", "-4@2025", "-4-5", "-4-6"}
	if strings.Contains(model, "claude") && slices.ContainsFunc(older, func(part string) bool { return strings.Contains(model, part) }) {
		usage.Window = compactionPoint(smallWindow)
		if usage.DefaultWindow() == usage.Window {
			usage.MaxWindow = usage.Window
		}
	}
	return usage
}

// windowSettings are those of one settings file. A window is a number or "auto".
type windowSettings struct {
	Enabled *bool           `json:"autoCompactEnabled"`
	Window  json.RawMessage `json:"autoCompactWindow"`
	Models  map[string]struct {
		Window json.RawMessage `json:"autoCompactWindow"`
	} `json:"modelSettings"`
}

func (Adapter) Windows(setup agent.Setup) map[string]int64 {
	line := syntax().Parse(setup.Args)
	windows, enabled := map[string]int64{"": 0}, true
	for _, file := range readSettings(setup, managedFiles()) {
		if file.Window != nil {
			windows = map[string]int64{"": parseWindow(string(file.Window))}
		}
		for model, own := range file.Models {
			if own.Window != nil {
				windows[model] = parseWindow(string(own.Window))
			}
		}
		enabled = *cmp.Or(file.Enabled, &enabled)
	}
	getenv := func(name string) string { return agent.Getenv(setup.Env, name) }
	isSet := func(name string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(getenv(name)))
	}
	if given := cmp.Or(getenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW"), lastValue(line, "--autocompact")); given != "" {
		windows = map[string]int64{"": parseWindow(given)}
	}
	if !enabled || isSet("DISABLE_AUTO_COMPACT") || isSet("DISABLE_COMPACT") {
		windows = map[string]int64{"": largeWindow}
	}
	percent, _ := strconv.ParseFloat(getenv("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"), 64)
	for model, window := range windows {
		if isSet("CLAUDE_CODE_DISABLE_1M_CONTEXT") {
			window = min(cmp.Or(window, smallWindow), smallWindow)
		}
		switch {
		case 0 < percent && percent <= 100:
			window = cmp.Or(window, largeWindow)
			windows[model] = min(int64(float64(window-summaryRoom)*percent/100), compactionPoint(window))
		case window > 0:
			windows[model] = compactionPoint(window)
		}
	}
	return windows
}

// parseWindow reads 200000, 200k, 200 and 0.2m alike. It returns 0 for "auto" and anything else.
func parseWindow(written string) int64 {
	written = strings.ToLower(strings.Trim(written, `" `))
	size, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "m", "e6").Replace(written), 64)
	if err != nil || !(size > 0) {
		return 0
	}
	if size <= 1000 {
		size *= 1000
	}
	return int64(min(max(size, smallestWindow), largeWindow))
}
