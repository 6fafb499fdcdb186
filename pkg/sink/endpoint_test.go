package sink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"lvl/pkg/kv"
)

// serve returns an endpoint, with secrets in its URL, on a new local server.
func serve(t *testing.T, header http.Header, handler http.HandlerFunc) *Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	endpoint, err := NewEndpoint(strings.Replace(server.URL, "//", "//ada:secret%40@", 1)+"/in?token=secret", header)
	check(t, err)
	t.Cleanup(endpoint.Close)
	return endpoint
}

func post(ctx context.Context, endpoint *Endpoint, body string) error {
	return endpoint.Post(ctx, "application/json", strings.NewReader(body), int64(len(body)))
}

func TestRequests(t *testing.T) {
	seen, clients := make(chan string, 1), make(chan string, 3)
	endpoint := serve(t, http.Header{"Host": {"logs"}, "x-team": {"a", "b"}}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		seen <- fmt.Sprintln(r.Method, r.Host, r.URL, password, r.Header["X-Team"], r.Header["Content-Type"], r.ContentLength, string(body))
		clients <- r.RemoteAddr
		fmt.Fprint(w, "thanks")
	})
	for range 2 {
		check(t, post(t.Context(), endpoint, "[1]"))
		if got := <-seen; got != "POST logs /in?token=secret secret@ [a b] [application/json] 3 [1]\n" {
			t.Errorf("got %s", got)
		}
	}
	if first := <-clients; first != <-clients {
		t.Error("the connection was not kept alive")
	}
	answer, err := endpoint.Get(t.Context(), "_changes", url.Values{"since": {"now"}})
	check(t, err)
	defer answer.Close()
	if got := <-seen; got != "GET logs /in/_changes?since=now&token=secret secret@ [a b] [] 0 \n" {
		t.Errorf("got %s", got)
	}
}

func TestAnswers(t *testing.T) {
	endpoint := serve(t, nil, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch status, _ := strconv.Atoi(string(body)); {
		case r.URL.Path == "/login":
		case string(body) == "hang":
			<-r.Context().Done()
		case status == 0:
			panic(http.ErrAbortHandler)
		default:
			w.Header().Set("Location", "/login?secret")
			w.Header().Set("Retry-After", "7")
			http.Error(w, "wrong secret", status)
		}
	})
	for body, want := range map[string]Outcome{
		"200": Done, "204": Done, "302": Failed, "307": Failed, "400": Rejected, "401": Failed, "413": TooLarge, "503": Failed, "drop": Failed,
	} {
		err := post(t.Context(), endpoint, body)
		if got := (Policy{Reject: []int{400}}).Outcome(err); got != want || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%s: outcome %d, %v", body, got, err)
		}
		if answer, ok := errors.AsType[*StatusError](err); ok && answer.retryAfter != 7*time.Second {
			t.Errorf("%s: retry after %s", body, answer.retryAfter)
		}
	}
	_, err := deliver(t.Context(), Policy{Timeout: time.Millisecond}, "hang", func(ctx context.Context, part string) error { return post(ctx, endpoint, part) })
	if !errors.Is(err, errTimedOut) {
		t.Errorf("a server that hangs: %v", err)
	}
	err = endpoint.Post(t.Context(), "text/plain", iotest.ErrReader(errDown), 10)
	if _, aborted := errors.AsType[abortError](err); !aborted {
		t.Errorf("a body that cannot be read: %v", err)
	}
}

func TestAddressesKeepTheirSecrets(t *testing.T) {
	for _, address := range []string{"ada:secret@host", "ftp://ada:secret@host", "http://ada:secret%zz@host", "http://ada:secret/x@host", "http://"} {
		if _, err := NewEndpoint(address, nil); !errors.Is(err, kv.ErrInvalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
	endpoint, err := NewEndpoint("http://ada:1/secret@host", nil)
	if check(t, err); strings.Contains(endpoint.String(), "secret") {
		t.Errorf("named %s", endpoint)
	}
}
