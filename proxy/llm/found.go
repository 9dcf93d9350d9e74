package llm

import "slices"

// SearchTool is the name of the tool of kind Search.
const SearchTool = "tool_search"

// deferrals holds the declarations of the tools that a search found, until the
// result that first found each is reached. It is nil for a provider that defers none.
type deferrals map[ToolName]*Declaration

func newDeferrals(tools []Tool, prompt *Prompt) deferrals {
	if !slices.ContainsFunc(tools, func(t Tool) bool { return t.Found }) {
		return nil
	}
	byWireName := make(map[string]*Declaration, len(prompt.Tools))
	for i := range prompt.Tools {
		byWireName[prompt.Tools[i].Name] = &prompt.Tools[i]
	}
	waiting := deferrals{}
	for _, tool := range tools {
		boxed := prompt.Toolbox.byName[tool.ToolName]
		if boxed == nil {
			continue
		}
		// A tool that is in view stays so, though a search finds it too.
		if declaration := byWireName[boxed.wireName]; declaration != nil && tool.Found {
			waiting[tool.ToolName] = declaration
		}
		delete(byWireName, boxed.wireName)
	}
	return waiting
}

// offers returns an Offer of each tool that a result is the first to find, and defers it.
func (d deferrals) offers(content []Block) (offers []Block) {
	for i := range content {
		if content[i].Kind != Offer {
			continue
		}
		declaration := d[content[i].Tool]
		if declaration == nil {
			continue
		}
		delete(d, content[i].Tool)
		declaration.Deferred = true
		offers = append(offers, Block{
			Kind: Offer, Tool: ToolName{Name: declaration.Name}, Text: declaration.Description, Arguments: declaration.Schema,
		})
	}
	return offers
}
