package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/proxy/provider"
)

// firstRun asks all its questions before it changes anything. The key comes last,
// because from a pipe it is the rest of the input.
func (p *program) firstRun(ctx context.Context, _ []string) error {
	add, err := p.askProvider(ctx)
	if err != nil {
		return err
	}
	atLogin, err := p.confirm("Start opencodex at every login?")
	if err != nil {
		return err
	}
	if add.Name != "" {
		if err := p.addProvider(ctx, add); err != nil {
			return err
		}
	}
	if atLogin {
		err = p.install(ctx, false)
	} else {
		err = p.withLaunchLock(p.ensure)(ctx, nil)
	}
	if err == nil && !p.json {
		p.printf("Next: start `codex` and choose a model with /model. `ocx gui` opens the settings, and `ocx uninstall` undoes all this.\n")
	}
	return err
}

// askProvider returns a provider with no name if the user wants none.
func (p *program) askProvider(ctx context.Context) (add api.NewProvider, err error) {
	existing, err := p.client.Providers(ctx)
	if err != nil {
		return add, err
	}
	var presets []string
	for _, preset := range provider.Presets() {
		presets = append(presets, preset.ID)
	}
	p.notef("These providers need only a key: %s.\nFor any other, give a name of your own.\n", strings.Join(presets, ", "))
	for add.CreateOnly = true; ; p.notef("%s is set up already.\n", add.Name) {
		add.Name, err = p.ask("Provider to add (Enter for none):")
		if err != nil || add.Name == "" {
			return add, err
		}
		if !slices.ContainsFunc(existing, func(row api.Provider) bool { return row.Name == add.Name }) {
			break
		}
	}
	preset, isPreset := provider.FindPreset(add.Name)
	if !isPreset {
		adapter, err := p.ask(fmt.Sprintf("Its protocol, one of %v (Enter for openai-chat):", provider.Protocols()))
		if err != nil {
			return add, err
		}
		add.Provider.Adapter = provider.Protocol(cmp.Or(adapter, "openai-chat"))
		add.Provider.APIKey = clearValue // only the user knows whether it needs one
	}
	if !isPreset || strings.Contains(preset.BaseURL, "{") {
		add.Provider.BaseURL, err = p.ask(fmt.Sprintf("Its base URL, like %s:", cmp.Or(preset.BaseURL, "http://localhost:8000/v1")))
	}
	return add, err
}

// ask reads a line byte by byte, so that what follows is left for askKey.
func (p *program) ask(question string) (string, error) {
	p.notef("%s ", question)
	var line []byte
	for next := make([]byte, 1); len(line) < maxKeyBytes; line = append(line, next[0]) {
		if _, err := p.stdin.Read(next); err != nil && line == nil {
			p.notef("\n")
			return "", errors.New("the input ended before the answer; with no terminal, use `ocx provider add` and `ocx service install`")
		} else if err != nil || next[0] == '\n' {
			return strings.TrimSpace(string(line)), nil
		}
	}
	return "", fmt.Errorf("the answer is longer than %d bytes", maxKeyBytes)
}

// confirm takes an empty answer for yes.
func (p *program) confirm(question string) (bool, error) {
	for {
		answer, err := p.ask(question + " [Y/n]")
		switch strings.ToLower(answer) {
		case "", "y", "yes":
			return err == nil, err
		case "n", "no":
			return false, nil
		}
	}
}
