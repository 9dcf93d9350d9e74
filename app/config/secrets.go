package config

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/zalando/go-keyring"

	"opencodex/app/setting"
)

const (
	keychainService = "opencodex"
	keychainPrefix  = "${keychain:"
	// A locked keychain asks its user first.
	keychainTimeout = 20 * time.Second
)

func keychainAccount(value string) (string, bool) {
	account, ok := strings.CutPrefix(value, keychainPrefix)
	return strings.TrimSuffix(account, "}"), ok
}

// KeySource returns where the key that value stands for is kept: "keychain",
// "environment", "file", or "" if there is none.
func KeySource(value string) string {
	if _, ok := keychainAccount(value); ok {
		return "keychain"
	}
	if _, ok := setting.Variable(value); ok {
		return "environment"
	}
	if value != "" {
		return "file"
	}
	return ""
}

// Secrets turns the values that settings hold into the secrets they stand for.
// It is safe for concurrent use, and the zero value is ready.
type Secrets struct {
	mu   sync.Mutex // guards read
	read map[string]func() (string, error)
}

// Resolve returns the secret. It may wait for the keychain, once for each key.
func (s *Secrets) Resolve(value string) (string, error) {
	if name, ok := setting.Variable(value); ok {
		if secret := strings.TrimSpace(os.Getenv(name)); secret != "" {
			return secret, nil
		}
		return "", fmt.Errorf("the variable %s is not set where opencodex runs", name)
	}
	account, ok := keychainAccount(value)
	if !ok {
		return strings.TrimSpace(value), nil
	}
	secret, err := s.reader(account)()
	switch {
	case errors.Is(err, keyring.ErrNotFound):
		return "", fmt.Errorf("its key is no longer in the keychain: %w", err)
	case err != nil:
		return "", fmt.Errorf("%w: %w", ErrKeychainLocked, err)
	}
	return secret, nil
}

// ErrKeychainLocked reports a keychain that would not give a key which it may well have.
var ErrKeychainLocked = errors.New("its key cannot be read from the keychain")

// reader lets all who need a key share one question, so that a locked keychain
// holds up each request once and no request for another key.
func (s *Secrets) reader(account string) func() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read == nil {
		s.read = map[string]func() (string, error){}
	}
	if s.read[account] == nil {
		s.read[account] = sync.OnceValues(func() (string, error) {
			secret, err := askKeychain(func() (string, error) { return keyring.Get(keychainService, account) })
			if err != nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.read, account)
			}
			return secret, err
		})
	}
	return s.read[account]
}

var errKeychainSilent = errors.New("it did not answer; unlock it")

func askKeychain(ask func() (string, error)) (string, error) {
	type reply struct {
		secret string
		err    error
	}
	replies := make(chan reply, 1)
	go func() {
		followSession()
		secret, err := ask()
		replies <- reply{secret, err}
	}()
	select {
	case r := <-replies:
		return r.secret, r.err
	case <-time.After(keychainTimeout):
		return "", errKeychainSilent
	}
}
