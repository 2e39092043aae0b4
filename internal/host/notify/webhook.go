package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
)

// toWebhook names only the host in its errors: the rest of such a URL is its password.
func toWebhook(ctx context.Context, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return errors.New("cannot notify a webhook: its URL is malformed; correct it in --notify")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "reanchor")
	request.Close = true
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	// Unlike a client, a transport follows no redirect and quotes no URL.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("cannot notify the webhook at %s: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		return fmt.Errorf("the webhook at %s answered %d %s; check its URL", request.URL.Host, code, http.StatusText(code))
	}
	return nil
}
