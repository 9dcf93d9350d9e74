// Generate prints the model table, given the directory of pi-ai's catalog. `make models` runs it.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"opencodex/proxy/modeltable"
)

// The mark at its start sorts before every service.
const heading = "#service\tid\twindow\toutput\tinput\tefforts\tprotocol\ttiers: above input output cacheRead cacheWrite"

var (
	// makers serve models of their own. Of two that have a name, the first counts.
	makers = []string{
		"anthropic", "openai", "google", "deepseek", "xai", "moonshotai", "zai", "minimax", "mistral", "meta", "xiaomi", "qwen-token-plan",
	}
	// hosts are the other services that a preset names.
	hosts = []string{
		"amazon-bedrock", "azure", "cerebras", "fireworks", "google-vertex", "groq", "huggingface", "kimi-coding", "minimax-cn",
		"moonshotai-cn", "nvidia", "opencode", "opencode-go", "openrouter", "together", "vercel-ai-gateway",
	}
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate <pi-ai's dist/providers/data>")
	}
	table, err := generate(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(table)
}

func generate(directory string) (string, error) {
	rows := map[string]string{}
	for _, service := range slices.Concat(makers, hosts) {
		models, err := read(filepath.Join(directory, service+".json"))
		if err != nil {
			return "", fmt.Errorf("%s: %w", service, err)
		}
		for _, m := range models {
			if !m.reachableAt(service) {
				continue
			}
			rows[service+"\t"+strings.ToLower(m.ID)] = m.limits() + "\t" + m.protocolAt(service) + m.prices()
			family := modeltable.Makers + "\t" + modeltable.FamilyName(m.ID)
			if slices.Contains(makers, service) && rows[family] == "" {
				rows[family] = m.limits() + "\t"
			}
		}
	}
	lines := []string{heading}
	for key, columns := range rows {
		lines = append(lines, key+"\t"+columns)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n") + "\n", nil
}

// read returns a service's chat models. The catalog's layout is no promise of its
// makers, so one that has changed is an error and never an empty table.
func read(path string) ([]model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var byAPI map[string]map[string]model
	if err := json.Unmarshal(data, &byAPI); err != nil {
		return nil, err
	}
	var models []model
	for _, api := range slices.Sorted(maps.Keys(byAPI)) {
		for _, key := range slices.Sorted(maps.Keys(byAPI[api])) {
			if m := byAPI[api][key]; m.Type == "chat" && m.Window > 0 && m.ID != "" {
				models = append(models, m)
			}
		}
	}
	if len(models) == 0 {
		return nil, fmt.Errorf("%s has no chat model with a window; has the layout changed?", path)
	}
	return models, nil
}
