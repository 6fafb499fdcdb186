package sink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"lvl/pkg/kv"
)

// An Endpoint is an HTTP URL and the headers to send it. It keeps connections
// alive, follows no redirect, and leaves credentials out of its errors.
type Endpoint struct {
	url    *url.URL
	header http.Header
	client *http.Client
}

// NewEndpoint checks an http or https URL. A user and password in it are sent
// as basic authentication, unless header has an Authorization of its own.
func NewEndpoint(address string, header http.Header) (*Endpoint, error) {
	// The parser's own error would quote the address.
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, kv.Invalidf("the URL is malformed; in a password, write characters such as / # ? %% as %%2F %%23 %%3F %%25")
	}
	if parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil, kv.Invalidf("the URL must start with http:// or https:// and a host")
	}
	return &Endpoint{url: parsed, header: header, client: &http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		// Go would repeat a redirected POST as a GET, and a login page's 200 would pass for delivery.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// String returns the URL without its user, password and query.
func (e *Endpoint) String() string {
	if strings.Contains(e.url.Path, "@") && e.url.User == nil {
		return e.url.Scheme + "://..." // perhaps a password with a bare slash in it
	}
	return e.url.Scheme + "://" + e.url.Host + e.url.EscapedPath()
}

// Close closes the idle connections.
func (e *Endpoint) Close() { e.client.CloseIdleConnections() }

// Post sends a body of size bytes, or -1 if that is unknown, and does not read
// it after returning. The endpoint's headers override contentType. A status other
// than 2xx is a [*StatusError], and a failure to read body is marked with [Abort].
func (e *Endpoint) Post(ctx context.Context, contentType string, body io.Reader, size int64) error {
	lent := &loan{reader: body}
	request := e.request(ctx, http.MethodPost, e.url)
	request.Body, request.ContentLength = io.NopCloser(lent), size
	if request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", contentType)
	}
	answer, err := e.do(request)
	if err == nil {
		discard(answer)
	}
	if readErr := lent.end(); readErr != nil {
		return Abort(readErr)
	}
	return err
}

// Get requests a path below the endpoint's, with more query parameters, and
// returns the body of a 2xx answer. Any other status is a [*StatusError].
func (e *Endpoint) Get(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
	target, merged := e.url.JoinPath(path), e.url.Query()
	for name, values := range query {
		merged[name] = values
	}
	target.RawQuery = merged.Encode()
	return e.do(e.request(ctx, http.MethodGet, target))
}

func (e *Endpoint) request(ctx context.Context, method string, target *url.URL) *http.Request {
	header := http.Header{"User-Agent": {"lvl"}}
	for name, values := range e.header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	return (&http.Request{Method: method, URL: target, Header: header, Host: header.Get("Host")}).WithContext(ctx)
}

func (e *Endpoint) do(request *http.Request) (io.ReadCloser, error) {
	response, err := e.client.Do(request)
	if err != nil {
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			err = quoting.Err
		}
		return nil, fmt.Errorf("%s: %w", e, err)
	}
	status := response.StatusCode
	if status/100 == 2 {
		return response.Body, nil
	}
	discard(response.Body)
	// Nothing that the server wrote is quoted, as it may echo a credential.
	message := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e, status, http.StatusText(status)))
	if status/100 == 3 {
		message += " (redirects are not followed: give the final URL)"
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return nil, &StatusError{Status: status, message: message, retryAfter: time.Duration(seconds) * time.Second}
}

// discard reads an answer so that its connection can be used again, unless it is long or slow.
func discard(body io.ReadCloser) {
	defer time.AfterFunc(time.Second, func() { _ = body.Close() }).Stop()
	_, _ = io.CopyN(io.Discard, body, 1<<20)
	_ = body.Close()
}
