package agent

import (
	"net/http"

	"reanchor/protocol"
)

// ClassifyStatus is the kind of failure that a provider's HTTP status stands for, if it tells.
func ClassifyStatus(status int) protocol.Reason {
	switch {
	case status >= http.StatusInternalServerError:
		return protocol.Server
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden:
		return protocol.Credentials
	case status == http.StatusTooManyRequests:
		return protocol.Limit
	case status == http.StatusRequestEntityTooLarge:
		return protocol.TooLong
	}
	return ""
}
