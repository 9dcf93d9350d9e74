package codex

import (
	"slices"
	"strings"

	"pgregory.net/rapid"
)

func oneOf(t *rapid.T, label string, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawConfig returns a config.toml that Codex loads, written as people write them.
func drawConfig(t *rapid.T) string {
	root := []string{
		oneOf(t, "model", "", `model = "gpt-5.5"`, `  'model'='gpt-5.5'`, `"model" = """gpt-5.5"""`),
		oneOf(t, "provider", "", `model_provider = 'openai'`),
		oneOf(t, "catalog", "", `model_catalog_json = 'mine.json'`),
		oneOf(t, "list", "", "notify = [\n  'say', # aloud\n  'done]',\n]"),
		oneOf(t, "look-alikes", "", "developer_instructions = '''\n[agents]\n"+oldRoutingMarker+"\nopenai_base_url = \"é\"'''"),
		oneOf(t, "comment", "", "# model = \"old\"", "\n# [features]"),
	}
	tables := []string{
		oneOf(t, "server", "", "[mcp_servers.docs]\ncommand = 'docs'\nenv = { model = 'a#b' }"),
		oneOf(t, "project", "", "[projects.\"C:\\\\a.b\"]\ntrust_level = 'trusted'"),
		oneOf(t, "skills", "", "[[skills.config]]\npath = '/skill'\nenabled = false"),
	}
	for _, forms := range [][]string{flagForms, agentsForms, providerForms} {
		if form := oneOf(t, "form", forms...); strings.HasPrefix(form, "[") {
			tables = append(tables, form)
		} else {
			root = append(root, form)
		}
	}
	var text strings.Builder
	text.WriteString(oneOf(t, "start", "", "\ufeff", "#:schema schema.json\n", "\n"))
	for _, part := range slices.Concat(rapid.Permutation(root).Draw(t, "root"), rapid.Permutation(tables).Draw(t, "tables")) {
		if part != "" {
			text.WriteString(part + oneOf(t, "after", "\n", "\n\n", " # why\n", "\t\n", "\n# more\n"))
		}
	}
	config := strings.TrimSuffix(text.String(), oneOf(t, "last line end", "", "\n"))
	return strings.Replace(config, "\n", "\r\n", rapid.SampledFrom([]int{0, -1, 2}).Draw(t, "CRLF lines"))
}

var flagForms = []string{
	"", "[features]", "[features]\nmulti_agent_v2 = true", "[ 'features' ]\n\"multi_agent_v2\"=false\napps = false",
	"features.multi_agent_v2 = true", "features = { multi_agent_v2 = true, apps = false }", "features = {}",
	"[features]\nmulti_agent_v2 = { enabled = true }", "[features]\nmulti_agent_v2.max_concurrent_threads_per_session = 3",
	"[features.multi_agent_v2]\nenabled = true\nmax_concurrent_threads_per_session = 5",
}

var agentsForms = []string{
	"", "[agents]", "[agents]\nmax_threads = 2", "agents.max_depth = 2", "agents = { max_concurrent_threads_per_session = 3 }",
	"agents = {\n  max_depth = 2, # deep\n}", "[agents.reviewer]\ndescription = 'Reviews.'",
	"[agents.reviewer]\ndescription = 'Reviews.'\n[agents]\nenabled = false", "[agents]\ndefault_subagent_model = 'gpt-5.5'",
}

var providerForms = []string{
	"", "[model_providers.local]\nname = 'Local'", "model_providers.local.name = 'Local'",
	"model_providers = { local = { name = 'Local' } }", "[model_providers]\nlocal = { name = 'Local' }",
}

// drawText returns a name that would break out of a careless writer's quotes.
func drawText(t *rapid.T, label string) string {
	parts := []string{"a", `"`, "'''", `\`, "\n", "\r", "\x00", "\x1b", "\x7f", "#", "]", "\n[x]\ny=1", "é😀", "\u2028", noteAdded}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 4).Draw(t, label), "")
}

func drawWiring(t *rapid.T) Wiring {
	w := plainWiring()
	w.BaseURL = oneOf(t, "address", testURL, "http://127.0.0.1:18124/secret/v1")
	w.Provider = rapid.SampledFrom([]ProviderUse{NoProvider, ProviderSelected, ProviderKept}).Draw(t, "own provider")
	w.WebSockets = rapid.Bool().Draw(t, "WebSockets")
	w.SuppressV2Flag = rapid.Bool().Draw(t, "suppress")
	if rapid.Bool().Draw(t, "no catalog") {
		w.Catalog = nil
		w.Slugs = nil
	}
	if rapid.Bool().Draw(t, "default model") {
		w.DefaultModel = "stand/" + drawText(t, "model")
	}
	if rapid.Bool().Draw(t, "sub-agent defaults") {
		w.SubagentModel = drawText(t, "sub-agent")
		w.SubagentEffort = oneOf(t, "effort", "", "low")
	}
	return w
}

func drawEdit(t *rapid.T) Edit {
	return Edit{
		V2Flag:      rapid.Ptr(rapid.Bool(), true).Draw(t, "flag"),
		ThreadLimit: rapid.Ptr(rapid.IntRange(0, 3), true).Draw(t, "limit"),
		Model:       rapid.Ptr(rapid.SampledFrom([]string{"", "gpt-5.5", "gpt-\"6\"\n", "acme/large"}), true).Draw(t, "model"),
	}
}
