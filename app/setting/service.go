package setting

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Service is how opencodex itself runs.
type Service struct {
	Port         int          `json:"port"`
	Hostname     string       `json:"hostname"`
	Integrations Integrations `json:"clientIntegrations"`
	CodexPath    string       `json:"codexPath"`
	WebSockets   bool         `json:"websockets"`
	Proxy        string       `json:"proxy"`
	CAFile       string       `json:"caFile"`
	Keychain     bool         `json:"keychain"`
	Language     string       `json:"language"`
	Theme        string       `json:"theme"`
	ScalePercent int          `json:"scalePercent"`

	ModelCacheTTLMs   int `json:"modelCacheTtlMs"`
	ConnectTimeoutMs  int `json:"connectTimeoutMs"`
	StallTimeoutSec   int `json:"stallTimeoutSec"`
	ShutdownTimeoutMs int `json:"shutdownTimeoutMs"`
}

// Integrations says which clients are wired.
type Integrations struct {
	Codex bool `json:"codex"`
}

var serviceRows = []Row{
	{Key: "port", Kind: Number, Default: 10100, Max: 65535, Help: "Read at start. 0 picks a free one."},
	{Key: "hostname", Kind: Text, Help: "Not used: the service listens on `127.0.0.1` and `::1` only."},
	{Key: "clientIntegrations.codex", Kind: Switch, Default: true, Help: "Whether Codex is wired. `ocx restore` turns it off."},
	{Key: "codexPath", Kind: Path, Help: "The `codex` program, if it is not found by itself."},
	{
		Key: "websockets", Kind: Switch, Default: true, Section: InNetwork,
		Title: "WebSockets",
		Help:  "Lets Codex keep one connection per thread, which is faster.",
	},
	{
		Key: "proxy", Kind: Text, Check: checkProxy, Section: InNetwork,
		Title: "Proxy",
		Help:  "For requests to providers: a URL such as http://proxy.example:8080, or ${NAME}.",
	},
	{
		Key: "caFile", Kind: Path, Section: InNetwork,
		Title: "Extra certificates",
		Help:  "The path of a PEM file to trust.",
	},
	{Key: "keychain", Kind: Switch, Default: true, Help: "Keep new keys in the system's keychain, and not in this file."},
	{
		Key: "language", Kind: Choice, Choices: []string{"en", "zh-Hans", "ja", "ru"},
		Help: "Of the desktop app, if not the system's.",
	},
	{Key: "theme", Kind: Choice, Choices: []string{"light", "dark"}, Help: "Of the window, if not the system's."},
	{Key: "scalePercent", Kind: Number, Default: 100, Min: 50, Max: 400, Help: "Zooms the window, on top of the system's scale."},
	{
		Key: "modelCacheTtlMs", Kind: Number, Default: 300_000, Min: 1, Max: maxMilliseconds,
		Help: "How old a provider's list may be when you look at the models.",
	},
	{
		Key: "connectTimeoutMs", Kind: Number, Default: 200_000, Min: 1, Max: maxMilliseconds,
		Help: "The wait for an upstream to begin its answer.",
	},
	{
		Key: "stallTimeoutSec", Kind: Number, Default: 900, Min: 1, Max: maxMilliseconds / 1000,
		Help: "The longest time without output after that. A provider's keep-alives are no output.",
	},
	{
		Key: "shutdownTimeoutMs", Kind: Number, Default: 600_000, Min: 1, Max: maxMilliseconds,
		Help: "How long a stopping service lets running streams finish.",
	},
}

// Milliseconds returns a setting that is given in them.
func Milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// Variable returns the name in a value that is wholly ${NAME} or $NAME.
func Variable(value string) (name string, ok bool) {
	name, ok = strings.CutPrefix(value, "$")
	if strings.HasPrefix(name, "{") && strings.HasSuffix(name, "}") {
		name = name[1 : len(name)-1]
	}
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	if !ok || name == "" || strings.Trim(name, allowed) != "" {
		return "", false
	}
	return name, true
}

func checkProxy(address string) (string, error) {
	if _, referenced := Variable(address); referenced {
		return address, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return "", errors.New("must be an http, https or socks5 URL, such as http://proxy.example.com:8080")
	}
	return address, nil
}
