//go:build linux

package safety

import (
	"bytes"
	"os"
	"testing"

	"opencodex/e2e/rig"
)

// Most of an idle service's memory is its own program. One call of a method by a name that is
// not constant, as text/template makes, has the linker keep every method: 2 MB more.
func TestLinkerDropsUnusedMethods(t *testing.T) {
	t.Parallel()
	program, err := os.ReadFile(rig.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	const neverCalled = "github.com/spf13/pflag.(*FlagSet).IPMaskVarP"
	if bytes.Contains(program, []byte(neverCalled)) {
		t.Errorf("ocx holds %s; `go build -ldflags=-dumpdep ./cmd/ocx 2>&1 | grep ReflectMethod` shows why", neverCalled)
	}
}
