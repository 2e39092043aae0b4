package fakemodel

import (
	"net/http"
	"strconv"
	"time"
)

// SubscriptionEnv is added to an agent's environment for a UsageLimit: Claude Code knows of no such
// limit under an API key.
func SubscriptionEnv() []string {
	return []string{"ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-dummy"}
}

// UsageLimit refuses a request until reset: by the five-hour limit, or else the weekly one.
func UsageLimit(reset time.Time) Reply {
	claim := "five_hour"
	if time.Until(reset) > 5*time.Hour {
		claim = "seven_day"
	}
	header := http.Header{}
	header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
	header.Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(reset.Unix(), 10))
	header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", claim)
	// OpenCode reads this header, and Gemini CLI the message.
	left := max(time.Until(reset), 0).Round(time.Second)
	header.Set("Retry-After", strconv.Itoa(int(left.Seconds())))
	problem := APIError{Type: "usage_limit_reached", Message: "The usage limit has been reached. Please retry in " + left.String() + ".", ResetsAt: reset.Unix()}
	return Fail(http.StatusTooManyRequests, problem, header)
}
