package atomicfile

import (
	"errors"
	"testing"

	"golang.org/x/sys/windows"
)

func TestOnlyABusyFileIsTriedAgain(t *testing.T) {
	answers := []error{windows.ERROR_SHARING_VIOLATION, windows.ERROR_ACCESS_DENIED, windows.ERROR_DISK_FULL, nil}
	err := whileBusy(func() (err error) {
		err = answers[0]
		answers = answers[1:]
		return err
	})
	if !errors.Is(err, windows.ERROR_DISK_FULL) {
		t.Fatal(err)
	}
}
