package atomicfile

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// keepOwner has nothing to do: a new file inherits its directory's access list.
func keepOwner(*os.File, string) {}

// whileBusy repeats do for about two seconds while the file is open elsewhere,
// as it briefly is under virus scanners, indexers and any reader.
func whileBusy(do func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := do()
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || pause > 2*time.Second {
			return err
		}
		time.Sleep(pause)
	}
}
