package installer

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPlistHoldsItsArguments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		command := rapid.SliceOfN(rapid.StringMatching(`[ -~é日]{1,20}`), 1, 5).Draw(t, "command")
		var plist struct {
			Keys      []string `xml:"dict>key"`
			Arguments []string `xml:"dict>array>string"`
		}
		text := plistText("label", command)
		if err := xml.NewDecoder(strings.NewReader(text)).Decode(&plist); err != nil || !slices.Equal(plist.Arguments, command) ||
			!slices.Contains(plist.Keys, "RunAtLoad") {
			t.Fatalf("read %q (%v) from %s", plist, err, text)
		}
	})
}
