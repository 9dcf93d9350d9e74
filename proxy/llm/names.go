package llm

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

const (
	maxNameBytes = 64
	maxIDBytes   = 40
)

// IDStyle is the form of call id that a provider insists on.
type IDStyle string

// The styles. The empty one keeps any id that is valid everywhere.
const (
	NineCharacterIDs IDStyle = "nine-characters"
	IndexedIDs       IDStyle = "indexed" // functions.name:0, which Kimi models were trained on
)

// callIDs gives each call of a history a valid id that no earlier call has.
type callIDs struct {
	style IDStyle
	used  map[string]bool
}

func (c *callIDs) next(id, tool string) string {
	position := func() string { return strconv.Itoa(len(c.used)) }
	switch c.style {
	case IndexedIDs:
		id = "functions." + tool + ":" + position()
	case NineCharacterIDs:
		for len(id) != 9 || !onlyWordBytes(id, "") || c.used[id] {
			id = digest(id+position(), 9)
		}
	default:
		for !validID(id) || c.used[id] {
			id = "call_" + digest(id+position(), 24)
		}
	}
	c.used[id] = true
	return id
}

func validID(id string) bool { return id != "" && len(id) <= maxIDBytes && onlyWordBytes(id, "_-") }

// NewID returns a random id with the prefix and an underscore.
func NewID(prefix string) string {
	var random [16]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	return prefix + "_" + hex.EncodeToString(random[:])
}

func flatName(t ToolName) string {
	if t.Namespace == "" {
		return t.Name
	}
	return strings.TrimSuffix(t.Namespace, "__") + "__" + t.Name
}

// SafeName returns name, rewritten if any provider would refuse it for a tool.
func SafeName(name string) string { return safeName(name, "_-") }

// IsWord reports whether name has only the characters that every provider takes in one.
func IsWord(name []byte) bool { return onlyWordBytes(name, "_-") }

// safeName returns name if it is short, starts with a letter or an underscore,
// and has only letters, digits and the extra bytes. Any other is rewritten.
func safeName(name, extra string) string {
	if name != "" && len(name) <= maxNameBytes && onlyWordBytes(name, extra) && (name[0] == '_' || name[0] >= 'A') {
		return name
	}
	return hashedName(name, name, extra)
}

// hashedName keeps the end of name, which says most, and adds a hash of identity.
func hashedName(name, identity, extra string) string {
	const hashBytes = 8
	clean := strings.Map(func(r rune) rune {
		if onlyWordBytes(string(r), extra) {
			return r
		}
		return '_'
	}, name)
	clean = clean[max(0, len(clean)-(maxNameBytes-hashBytes-2)):]
	return "_" + digest(identity, hashBytes) + "_" + clean
}

func onlyWordBytes[S string | []byte](s S, extra string) bool {
	for i := range len(s) {
		c := s[i]
		if letter := c | 0x20; (letter < 'a' || letter > 'z') && (c < '0' || c > '9') && strings.IndexByte(extra, c) < 0 {
			return false
		}
	}
	return true
}

func digest(s string, n int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:n]
}
