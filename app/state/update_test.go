package state

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"opencodex/app/codex"
	"opencodex/internal/home"
)

func TestAnUpdateIsWholeOrNothing(t *testing.T) {
	const settings = "{\n  // mine\n  \"language\": \"ru\"\n}\n"
	both := func(change *Change) error {
		change.Config.Language = "ja"
		change.Codex.ThreadLimit = new(3)
		return nil
	}
	for _, c := range []struct {
		name    string
		prepare func(scratch)
		edit    func(*Change) error
		// want is a zero value of the error's type, or nil.
		want error
	}{
		{name: "both files change", edit: both},
		{name: "the edit refuses", want: Invalid{}, edit: func(change *Change) error {
			return errors.Join(both(change), errors.New("no"))
		}},
		{name: "a value is out of range", want: Invalid{}, edit: func(change *Change) error {
			change.Config.Port = 70_000
			return both(change)
		}},
		{name: "a file that it names is missing", want: Invalid{}, edit: func(change *Change) error {
			change.Config.CAFile = "/no/such.pem"
			return both(change)
		}},
		{name: "config.json is broken", want: FileError{}, edit: both, prepare: func(s scratch) {
			s.write(s.options.Dir.Config(), "{")
		}},
		{name: "config.toml is read-only", want: FileError{}, edit: both, prepare: func(s scratch) {
			must(s.t, os.Chmod(s.options.Codex.ConfigPath(), 0o400))
		}},
		{name: "the store is closed", want: ErrClosed, edit: both, prepare: func(s scratch) { must(s.t, s.Close(nil)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScratch(t, settings)
			if c.prepare != nil {
				c.prepare(s)
			}
			files := func() string { return s.read(s.options.Dir.Config()) + s.read(s.options.Codex.ConfigPath()) }
			before := files()
			_, _, err := s.Update(c.edit)
			if reflect.TypeOf(err) != reflect.TypeOf(c.want) {
				t.Fatalf("it gave %T: %v", err, err)
			}
			applied := s.View().Config.Language == "ja" && s.View().Codex.Settings.ThreadLimit == 3
			if applied != (err == nil) || (files() == before) != (err != nil) {
				t.Errorf("applied: %v; the files are\n%s", applied, files())
			}
		})
	}
}

func TestARenewedCAFileTakesEffect(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), IsCA: true, BasicConstraintsValid: true}
	old, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	path := filepath.Join(t.TempDir(), "ca.pem")
	trust := func(der []byte) {
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	}

	trust(old)
	s := newScratch(t, fmt.Sprintf(`{"caFile":%q}`, path))
	trust(server.Certificate().Raw)
	answer, err := s.Reload().Snapshot.Upstream.HTTP.Get(server.URL)
	must(t, err)
	must(t, answer.Body.Close())
}

func TestAnInterruptedTestIsNoFailureOfTheProvider(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var interrupt atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if interrupt.Load() {
			cancel()
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, `{"data":[{"id":"m"}]}`)
	}))
	defer server.Close()
	s := newScratch(t, fmt.Sprintf(`{"providers":{"p":{"adapter":"openai-chat","baseUrl":%q}}}`, server.URL))
	v := s.AwaitModels(t.Context(), "p")
	interrupt.Store(true)
	if _, err := s.Test(ctx, v, v.Snapshot.Provider("p")); err == nil {
		t.Fatal("the test was not interrupted")
	}
	must(t, s.View().Lists["p"].Err)
}

func TestAnAliasOfARoutedSlugHasOneRow(t *testing.T) {
	s := newScratch(t, `{"providers":{"a":{"adapter":"openai-chat","baseUrl":"http://127.0.0.1:1","liveModels":false,"models":["m","n"]}},
		"combos":{"c":{"alias":"a/m","targets":[{"provider":"a","model":"m"},{"provider":"a","model":"n"}]}}}`)
	if rows := strings.Count(s.read(s.options.Codex.CatalogPath()), `"slug":"a/m"`); rows != 1 {
		t.Errorf("the catalog has %d rows of that slug", rows)
	}
}

func TestAStopDoesNotWaitForACodexThatHangs(t *testing.T) {
	root := t.TempDir()
	program := filepath.Join(root, "codex")
	asked := filepath.Join(root, "asked")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\nexit 1\n"), 0o700))
	must(t, os.WriteFile(home.Dir(root).Config(), fmt.Appendf(nil, `{"codexPath":%q}`, program), 0o600))
	s := Open(Options{Dir: home.Dir(root), Codex: codex.Home(root), BaseURL: testURL})
	must(t, os.WriteFile(program, fmt.Appendf(nil, "#!/bin/sh\necho >%q\nexec sleep 3600\n", asked), 0o700))
	reloaded := make(chan struct{})
	go func() {
		s.Reload()
		close(reloaded)
	}()
	for _, err := os.Stat(asked); err != nil; _, err = os.Stat(asked) {
		time.Sleep(time.Millisecond)
	}
	must(t, s.Close(func() error {
		select {
		case <-reloaded:
			return errors.New("the stop waited until Codex was given up on")
		default:
			return nil
		}
	}))
	<-reloaded
}
