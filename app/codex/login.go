package codex

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/codex/tomledit"
)

// Login is the kind of account that Codex is signed in with.
type Login string

// The kinds of login.
const (
	ChatGPT Login = "chatgpt"
	APIKey  Login = "api-key"
	NoLogin Login = "none"
)

// Login tells how Codex is signed in. It runs Codex only if config.toml puts
// the login in the system's keyring.
func (h Home) Login(ctx context.Context, install Install) Login {
	store := h.credentialStore()
	if store == "keyring" || store == "auto" {
		if login, ok := h.askLogin(ctx, install); ok {
			return login
		}
	}
	if store == "keyring" {
		return ChatGPT // it may be locked, and taking an account for none would hide its history
	}
	return h.loginInFile()
}

func (h Home) askLogin(ctx context.Context, install Install) (login Login, ok bool) {
	// The answer comes on either stream, and being signed out is a failure.
	stdout, stderr, err := install.run(ctx, h, "login", "status")
	switch answer := append(stdout, stderr...); {
	case bytes.Contains(answer, []byte("Not logged in")):
		return NoLogin, true
	case err != nil:
		return "", false
	case bytes.Contains(answer, []byte("API key")): // the words around it differ by version
		return APIKey, true
	}
	return ChatGPT, true
}

func (h Home) credentialStore() string {
	data, _, _ := readFile(h.ConfigPath()) // Read reports what is wrong with it
	doc, err := tomledit.Parse(data)
	if err != nil {
		return ""
	}
	return doc.Get(keyCredentials).Text()
}

// present is whether a member has a value, without the value.
type present bool

func (p *present) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	*p = value.Kind() != 'n' && string(value) != `""`
	return err
}

func (h Home) loginInFile() Login {
	var auth struct {
		Mode   string  `json:"auth_mode"`
		Key    present `json:"OPENAI_API_KEY"`
		Tokens present `json:"tokens"`
	}
	data, _, err := readFile(h.AuthPath())
	if err != nil || json.Unmarshal(data, &auth) != nil {
		return NoLogin
	}
	switch {
	case strings.HasSuffix(strings.ToLower(auth.Mode), "apikey"), auth.Mode == "" && bool(auth.Key):
		return APIKey
	case auth.Mode != "", bool(auth.Tokens):
		return ChatGPT
	}
	return NoLogin
}
