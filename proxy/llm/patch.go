package llm

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
)

const (
	patchTool  = "apply_patch"
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
)

// A line of a file's content begins with a space, a plus or a minus, so none matches these.
var (
	patchMarker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:\*+ *)?(begin|end)(?: of)? patch[ *\r]*$`) })
	fileHeader  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\*\*\* (?:(?:Add|Update|Delete) File: .*?|Move to: .*?|End of File))(?: +\*\*\*)?\r?$`)
	})
	// patchWrapper matches the lines of a code fence, a tag or a here-document around a patch.
	patchWrapper = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^\\s*(?:```+\\w*|</?[\\w:-]+>|apply_?patch(?: *<<-? *['\"]?\\w+['\"]?)?|[A-Z_]+)?\\s*$")
	})
)

// mendPatch takes a patch out of its wrappers and sets its markers right. It never
// changes a line of content. What it cannot be sure of it leaves for Codex to refuse.
func mendPatch(input []byte) []byte {
	patches := patchesIn(input, 0)
	if len(patches) != 1 {
		return input
	}
	lines := bytes.Split(patches[0], []byte("\n"))
	first := slices.IndexFunc(lines, fileHeader().Match)
	if first < 0 {
		return input
	}
	end := len(lines)
	for end > first && (patchMarker().Match(lines[end-1]) || patchWrapper().Match(lines[end-1])) {
		end--
	}
	closed := slices.IndexFunc(lines[end:], patchMarker().Match)
	// A patch with no end may have been cut, and other text in front may be a command that matters.
	if closed < 0 || slices.ContainsFunc(lines[:first], isForeign) {
		return patches[0]
	}
	mended := []byte(beginPatch + "\n")
	for _, line := range lines[first : end+closed] {
		if bytes.HasPrefix(line, []byte("*")) {
			line = fileHeader().ReplaceAll(line, []byte("$1"))
		}
		if !bytes.HasPrefix(line, []byte("*")) || !patchMarker().Match(line) {
			mended = append(append(mended, line...), '\n')
		}
	}
	mended = append(mended, endPatch...)
	if bytes.Equal(mended, bytes.TrimSpace(patches[0])) {
		return patches[0]
	}
	return mended
}

func isForeign(line []byte) bool {
	return !patchMarker().Match(bytes.TrimSpace(line)) && !patchWrapper().Match(line)
}

// patchesIn returns the texts that hold a patch: input itself, or the strings in it if it is JSON.
func patchesIn(input []byte, depth int) (patches [][]byte) {
	const maxDepth = 5
	value := rawjson.Value(bytes.TrimSpace(input))
	if depth == maxDepth || !jsontext.Value(input).IsValid() {
		if bytes.Contains(input, []byte(" File: ")) {
			return [][]byte{input}
		}
		return nil
	}
	if value.Kind() == '"' {
		return patchesIn(value.Text().Bytes(), depth+1)
	}
	inside := value.Elements()
	for _, member := range value.Object() {
		if namesOtherFolder(member) {
			return nil
		}
		inside = append(inside, member.Value)
	}
	for _, v := range inside {
		patches = append(patches, patchesIn(v, depth+1)...)
	}
	return patches
}

// namesOtherFolder reports whether a member moves the patch's paths. An absolute one is mostly Codex's own folder.
func namesOtherFolder(member rawjson.Member) bool {
	if member.Name != "workdir" && member.Name != "cwd" {
		return false
	}
	folder := filepath.Clean(member.Value.Text().String())
	return folder != "." && !filepath.IsAbs(folder)
}
