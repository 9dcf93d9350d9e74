package responses

import "strings"

// leadingItems is how far into a thread Codex describes its environment.
const leadingItems = 12

// Project returns the name of the repository that a thread works in, or else of its directory, or "".
func (r *Request) Project(meta Metadata) string {
	if workspaces := meta.Workspaces.Object(); len(workspaces) > 0 {
		return lastElement(workspaces[0].Name)
	}
	for _, item := range r.Input[:min(len(r.Input), leadingItems)] {
		for _, part := range item.Content {
			if !part.Text.HasPrefix("<environment_context>") {
				continue
			}
			_, rest, _ := strings.Cut(part.Text.Head(4096).String(), "<cwd>")
			if directory, _, closed := strings.Cut(rest, "</cwd>"); closed {
				return lastElement(directory)
			}
		}
	}
	return ""
}

// lastElement takes either kind of slash, as Codex may run on another system than we do.
func lastElement(path string) string {
	path = strings.TrimRight(path, `/\`)
	return strings.Clone(path[strings.LastIndexAny(path, `/\`)+1:])
}
