package config

import (
	"errors"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestAKeyLivesInTheKeychainUntilItIsForgotten(t *testing.T) {
	keyring.MockInit()
	var s Secrets
	old := s.Keep("p", "sk-old")
	next := s.Keep("p", "sk-new")
	if KeySource(old) != "keychain" || strings.Contains(old, "sk-old") || must(s.Resolve(old)) != "sk-old" {
		t.Fatalf("it is stored as %q", old)
	}
	if err := errors.Join(s.Forget(old), s.Forget(old), s.Forget("sk-plain")); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Secrets).Resolve(old); !errors.Is(err, keyring.ErrNotFound) || must(s.Resolve(next)) != "sk-new" {
		t.Fatalf("after the old key is forgotten: %v", err)
	}
}

func TestALockedKeychainLosesNoKey(t *testing.T) {
	keyring.MockInit()
	var s Secrets
	known := s.Keep("a", "sk-a")
	unread := s.Keep("b", "sk-b")
	must(s.Resolve(known))

	keyring.MockInitWithError(errors.New("locked"))
	if got := s.Keep("c", "sk-c"); got != "sk-c" {
		t.Errorf("a key that the keychain refused is stored as %q", got)
	}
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
	keyring.MockInit()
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
	if got := s.Keep("p", "${OCX_TEST_KEY}"); got != "${OCX_TEST_KEY}" {
		t.Errorf("a variable is stored as %q", got)
	}
}
