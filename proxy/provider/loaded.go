package provider

import (
	"context"
	"net/http"
	"strings"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

const (
	// SmallestWindow holds Codex's instructions and tools, and a little work.
	SmallestWindow = 16_000
	loadedTimeout  = 2 * time.Second
)

// LoadedPath returns where a local server lists the windows that it has loaded, or "".
// A server on a preset's usual port is asked too, whatever the user has called it.
func (p *Provider) LoadedPath() string {
	if p.preset.ID != "" {
		return p.preset.LoadedPath
	}
	origin := p.Config.Origin()
	port := origin[strings.LastIndexByte(origin, ':')+1:]
	for i := range known().Presets {
		if preset := &known().Presets[i]; preset.LoadedPath != "" && strings.Contains(preset.BaseURL, ":"+port+"/") {
			return preset.LoadedPath
		}
	}
	return ""
}

// loadedWindows returns the window of each model that is in the server's memory now.
func (p *Provider) loadedWindows(ctx context.Context, client *http.Client, adapter Adapter, key string) map[string]int {
	path := p.LoadedPath()
	if path == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, loadedTimeout)
	defer cancel()
	page, err := p.get(ctx, client, adapter, key, p.Config.Origin()+path)
	if err != nil {
		return nil // an older server, or another program on its port
	}
	var loaded struct {
		Ollama []struct {
			Name   string `json:"name"`
			Window int    `json:"context_length"`
		} `json:"models"`
		LMStudio []struct {
			ID     string `json:"id"`
			Window int    `json:"loaded_context_length"`
		} `json:"data"`
	}
	_ = rawjson.Decode(page, &loaded) // the windows then stay unknown
	windows := map[string]int{}
	for _, m := range loaded.Ollama {
		windows[m.Name] = max(0, m.Window)
		windows[strings.TrimSuffix(m.Name, ":latest")] = max(0, m.Window)
	}
	for _, m := range loaded.LMStudio {
		windows[m.ID] = max(0, m.Window)
	}
	return windows
}

// LoadedWindow is the window that a local server holds a model with, or 0 if that is unknown.
// Ollama cuts a longer prompt to it without a word, and answers.
type LoadedWindow int

// LoadedWindow asks the server. Only once an answer begins is the model surely loaded.
func (t Target) LoadedWindow(ctx context.Context, client *http.Client, adapter Adapter, key string) LoadedWindow {
	return LoadedWindow(t.Provider.loadedWindows(ctx, client, adapter, key)[t.WireModel()])
}

// CheckEstimate is Check for our own count, which leaves out what a chat template adds.
// A window that is too small for Codex anyway does not get the benefit of that doubt.
func (w LoadedWindow) CheckEstimate(promptTokens int) error {
	if w < SmallestWindow {
		promptTokens += promptTokens / 4
	}
	return w.Check(promptTokens)
}

// Check fails for a prompt that fills the window, as one that was cut does. Its error is an *llm.Error.
func (w LoadedWindow) Check(promptTokens int) error {
	if w == 0 || promptTokens < int(w) {
		return nil
	}
	fault := llm.Overflow
	if w < SmallestWindow {
		fault = llm.SmallWindow // compacting would not help
	}
	return llm.Errorf(fault, "the model is loaded with a window of %d tokens, which this prompt does not fit", w)
}
