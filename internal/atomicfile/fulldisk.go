package atomicfile

import (
	"bytes"
	"errors"
	"os"
	"syscall"
)

// Windows's errors for a full disk, which the syscall package does not map.
const (
	windowsHandleDiskFull syscall.Errno = 39
	windowsDiskFull       syscall.Errno = 112
)

// SwapOnAFullDisk is Swap for a small text file that must change even if there is no room for
// a copy. It then writes over the blocks that the file has, in one call. Blank lines at the
// file's end must mean nothing to its readers.
func SwapOnAFullDisk(path string, old, data []byte) error {
	err := Swap(path, old, data)
	if !isDiskFull(err) || len(old) == 0 {
		return err
	}
	if err := expect(path, old); err != nil {
		return err
	}
	if overwrite(path, len(old), data) != nil {
		return err
	}
	return nil
}

func isDiskFull(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	if os.PathSeparator == '\\' {
		return errno == windowsDiskFull || errno == windowsHandleDiskFull
	}
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT
}

// overwrite keeps the file meaningful after each of its steps.
func overwrite(path string, oldSize int, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	blankLines := func(n int) []byte { return bytes.Repeat([]byte("\n"), max(n, 0)) }

	// Claim any further room first, so that the real write cannot stop halfway.
	if _, err := file.WriteAt(blankLines(len(data)-oldSize), int64(oldSize)); err != nil {
		return errors.Join(err, file.Truncate(int64(oldSize)))
	}
	padded := append(bytes.Clone(data), blankLines(oldSize-len(data))...)
	if _, err := file.WriteAt(padded, 0); err != nil {
		return errors.Join(err, file.Truncate(int64(oldSize)))
	}
	return errors.Join(file.Truncate(int64(len(data))), file.Sync())
}
