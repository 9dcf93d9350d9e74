package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/zalando/go-keyring"

	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
)

// LedgerFile lists the keychain's entries that this state directory has made.
const LedgerFile = "keychain-entries.json"

// SessionFile holds the address of the latest desktop session's bus, on Linux.
const SessionFile = "session-bus"

// Keychain makes and deletes entries in the system's keychain. It lists each one before it
// is made, so that none is forgotten: not one that a locked keychain would not delete, and
// not one that it took late. Its callers take turns.
type Keychain struct{ Dir home.Dir }

// ledger holds the entries' names, and no key.
type ledger struct {
	Version int      `json:"version"`
	Made    []string `json:"made"`
	// Stale are to be deleted at the first chance. An entry that a hand edit dropped is
	// not: its user may be about to put it back.
	Stale []string `json:"stale"`
}

func (k Keychain) read() (l ledger) {
	data, _ := os.ReadFile(k.Dir.File(LedgerFile)) // there is none before the first key
	_ = json.Unmarshal(data, &l)                   // likewise
	return l
}

func (k Keychain) write(l ledger) error {
	path := k.Dir.File(LedgerFile)
	if len(l.Made)+len(l.Stale) == 0 {
		return os.RemoveAll(path)
	}
	l.Version = 1
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(path, data)
}

// Keep returns the value to store for a provider's key: a reference to the keychain, or
// on a system that has none, the key itself. Each key gets an entry of its own, so that
// the old one works until the settings are saved.
func (k Keychain) Keep(providerName, key string) (string, error) {
	if KeySource(key) != "file" {
		return key, nil
	}
	account := providerName + "-" + strings.ToLower(rand.Text()[:8])
	before := k.read()
	listed := before
	listed.Made = append(slices.Clip(before.Made), account)
	if err := k.write(listed); err != nil {
		return "", err
	}
	_, err := askKeychain(func() (string, error) { return "", keyring.Set(keychainService, account, key) })
	if err == nil {
		return keychainPrefix + account + "}", nil
	}
	// A keychain that has taken keys before is only out of reach, as between two logins.
	if keychainState() == absent && len(before.Made) == 0 {
		return key, k.write(before)
	}
	if errors.Is(err, errKeychainSilent) {
		k.Discard(keychainPrefix + account + "}") // it may yet be made
	} else {
		_ = k.write(before) // a name too many does no harm
	}
	return "", fmt.Errorf("the keychain did not take the key (%w), so nothing was changed. Unlock it and try again, "+
		"or allow keys in config.json with `ocx config set keychain false`", err)
}

// Discard marks the entry that a value refers to, if it does, for the next Sweep.
func (k Keychain) Discard(value string) {
	account, ok := keychainAccount(value)
	if l := k.read(); ok && !slices.Contains(l.Stale, account) {
		l.Stale = append(l.Stale, account)
		if k.write(l) != nil {
			_ = deleteEntry(account) // there will be no second chance
		}
	}
}

// Stale counts the entries that wait to be deleted.
func (k Keychain) Stale() int { return len(k.read().Stale) }

// Sweep deletes the stale entries that the settings do not name. It asks nobody to unlock anything.
func (k Keychain) Sweep(settings *Config) {
	l := k.read()
	if len(l.Stale) == 0 || keychainState() == locked {
		return
	}
	inUse := settings.keychainAccounts()
	var left []string
	for _, account := range l.Stale {
		switch {
		case slices.Contains(inUse, account):
		case deleteEntry(account) != nil:
			left = append(left, account)
		default:
			l.Made = slices.DeleteFunc(l.Made, func(made string) bool { return made == account })
		}
	}
	l.Stale = left
	_ = k.write(l) // the next sweep finds them gone
}

// Purge deletes every entry that the ledger or the settings name.
func (k Keychain) Purge(settings *Config) error {
	l := k.read()
	for _, account := range slices.Concat(l.Made, l.Stale, settings.keychainAccounts()) {
		if err := deleteEntry(account); err != nil {
			return err
		}
	}
	return k.write(ledger{})
}

func (c *Config) keychainAccounts() (accounts []string) {
	for _, p := range c.Providers {
		if account, ok := keychainAccount(p.APIKey); ok {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

func deleteEntry(account string) error {
	_, err := askKeychain(func() (string, error) { return "", keyring.Delete(keychainService, account) })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return err
}

// availability is what can be told of the keychain without asking its user anything.
type availability int

const (
	present availability = iota
	locked
	absent
)
