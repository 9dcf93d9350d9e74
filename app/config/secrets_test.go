package config

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"opencodex/internal/home"
	"opencodex/proxy/provider"
)

// mockKeychain keeps the test from the real keychain, and from the bus that leads to it.
func mockKeychain(t *testing.T) Keychain {
	keyring.MockInit()
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "no-bus"))
	return Keychain{Dir: home.Dir(t.TempDir())}
}

func TestAKeyLivesInTheKeychainUntilItIsSwept(t *testing.T) {
	keychain := mockKeychain(t)
	old := must(keychain.Keep("p", "sk-old"))
	next := must(keychain.Keep("p", "sk-new"))
	if KeySource(old) != "keychain" || strings.Contains(old, "sk-old") || must(new(Secrets).Resolve(old)) != "sk-old" {
		t.Fatalf("it is stored as %q", old)
	}
	for _, value := range []string{old, old, next, "sk-plain"} {
		keychain.Discard(value)
	}
	keychain.Sweep(&Config{Providers: Providers{{"p", provider.Config{APIKey: next}}}})
	if _, err := new(Secrets).Resolve(old); !errors.Is(err, keyring.ErrNotFound) || keychain.Stale() != 0 {
		t.Fatalf("after the sweep: %v", err)
	}
	if must(new(Secrets).Resolve(next)) != "sk-new" {
		t.Fatal("a key that the settings name again is gone")
	}
	if err := keychain.Purge(Defaults()); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Secrets).Resolve(next); !errors.Is(err, keyring.ErrNotFound) {
		t.Fatalf("a key that only the ledger names outlives a purge: %v", err)
	}
}

func TestAKeyThatWasReadOutlivesTheLocking(t *testing.T) {
	keychain := mockKeychain(t)
	var s Secrets
	known := must(keychain.Keep("a", "sk-a"))
	unread := must(keychain.Keep("b", "sk-b"))
	must(s.Resolve(known))

	keyring.MockInitWithError(errors.New("locked"))
	if _, err := s.Resolve(unread); err == nil || !strings.Contains(err.Error(), "keychain: locked") || must(s.Resolve(known)) != "sk-a" {
		t.Errorf("while it is locked: %v", err)
	}

	keyring.MockInit()
	account, _ := keychainAccount(unread)
	if err := keyring.Set(keychainService, account, "sk-b"); err != nil || must(s.Resolve(unread)) != "sk-b" {
		t.Errorf("once it is unlocked: %v", err)
	}
}

func TestVariables(t *testing.T) {
	keychain := mockKeychain(t)
	t.Setenv("OCX_TEST_KEY", " sk-env\r\n")
	var s Secrets
	for value, want := range map[string]string{
		"${OCX_TEST_KEY}": "sk-env", "$OCX_TEST_KEY": "sk-env", " sk-plain\n": "sk-plain", "$2a$10$x": "$2a$10$x",
		"a$OCX_TEST_KEY": "a$OCX_TEST_KEY", "$": "$", "": "",
	} {
		if got, err := s.Resolve(value); got != want || err != nil {
			t.Errorf("%q gives %q, %v", value, got, err)
		}
	}
	if _, err := s.Resolve("${OCX_TEST_UNSET}"); err == nil || !strings.Contains(err.Error(), "OCX_TEST_UNSET is not set") {
		t.Errorf("an unset variable gives %v", err)
	}
	if got := must(keychain.Keep("p", "${OCX_TEST_KEY}")); got != "${OCX_TEST_KEY}" {
		t.Errorf("a variable is stored as %q", got)
	}
}
