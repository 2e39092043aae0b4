package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"reanchor/protocol"
)

// Context is the budget of a conversation's context.
type Context struct {
	// Window is in tokens. It overrides what the agent reports or the model's name implies.
	Window            Count `yaml:"window" json:"window,omitempty"`
	CheckpointAt      Mark  `yaml:"checkpoint_at" json:"checkpoint_at"`
	ResetAt           Mark  `yaml:"reset_at" json:"reset_at"`
	MaxStandingTokens Count `yaml:"max_standing_tokens" json:"max_standing_tokens"`
}

const (
	PressureUnknown = "unknown"
	PressureLow     = "low"
	PressureMedium  = "medium"
	PressureHigh    = "high"
)

const mediumFrom Mark = 50

// Sized returns use with the configured window, if there is one.
func (c Context) Sized(use protocol.Tokens) protocol.Tokens {
	use.Window = cmp.Or(int64(c.Window), use.Window)
	return use
}

// Pressure is high from the checkpoint on, and medium from half the window.
func (c Context) Pressure(use protocol.Tokens) string {
	use = c.Sized(use)
	switch {
	case c.CheckpointAt.Reached(use) || c.ResetAt.Reached(use):
		return PressureHigh
	case use.Window == 0 || use.Context == 0:
		return PressureUnknown
	case mediumFrom.Reached(use):
		return PressureMedium
	}
	return PressureLow
}

// Mark is a level of context use: a percentage of the window up to 100, and above that a number of tokens. Zero
// is never reached.
type Mark int64

func (m Mark) Reached(use protocol.Tokens) bool {
	if m > 100 {
		return use.Context >= int64(m)
	}
	return m > 0 && use.Window > 0 && use.Context*100 >= use.Window*int64(m)
}

// UnmarshalText reads 70%, 70, 0.7, 150k or off.
func (m *Mark) UnmarshalText(text []byte) error {
	written, percent := strings.CutSuffix(strings.ToLower(strings.TrimSpace(string(text))), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(written), 64)
	hasPoint := strings.Contains(written, ".")
	isFraction := !percent && hasPoint && share >= 0.01 && share <= 1
	isPercentage := (percent || !hasPoint) && share >= 0 && share <= 100
	var tokens Count
	tokensErr := tokens.Set(written)
	switch {
	case written == "off" || written == "never":
		*m = 0
	case err == nil && isFraction:
		*m = Mark(share*100 + 0.5)
	case err == nil && isPercentage:
		*m = Mark(share + 0.5)
	case !percent && tokensErr == nil:
		*m = Mark(tokens)
	default:
		return fmt.Errorf("%s: give a share of the window, as in 70%%, or a number of tokens, as in 150k", text)
	}
	return nil
}

// UnmarshalJSON reads a frozen value, which is a number.
func (m *Mark) UnmarshalJSON(data []byte) error { return m.UnmarshalText(data) }
