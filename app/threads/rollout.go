package threads

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"opencodex/internal/atomicfile"
)

const (
	compressedSuffix = ".zst"
	bufferSize       = 64 << 10
)

// rolloutName captures the thread's id. A thread that was reverted has further files, each with a second id.
var rolloutName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^rollout-.{19}-([0-9a-f-]{36})(_[0-9a-f-]{36})?\.jsonl(\.zst)?$`)
})

// rolloutID returns the id by which a fork names the file: the last in its name.
func rolloutID(path string) string {
	const idLength = 36
	stem := strings.TrimSuffix(strings.TrimSuffix(path, compressedSuffix), ".jsonl")
	return stem[len(stem)-idLength:]
}

// findRollouts returns the files of each thread, by its id.
func findRollouts(home string) (map[string][]string, error) {
	files := map[string][]string{}
	for _, root := range []string{"sessions", "archived_sessions"} {
		// Unlike filepath.WalkDir, this follows a root that is a link.
		err := fs.WalkDir(os.DirFS(home), root, func(path string, _ fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			match := rolloutName().FindStringSubmatch(filepath.Base(path))
			if match != nil {
				files[match[1]] = append(files[match[1]], filepath.Join(home, path))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// eachLine visits each line with its ending. A line is valid only during its visit.
func eachLine(path string, visit func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var content io.Reader = file
	if strings.HasSuffix(path, compressedSuffix) {
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		content = decoder
	}
	reader := bufio.NewReaderSize(content, bufferSize)
	var line []byte
	for {
		piece, err := reader.ReadSlice('\n')
		line = append(line, piece...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return visit(line)
		case err != nil:
			return fmt.Errorf("%s could not be read: %w", path, err)
		}
		if err := visit(line); err != nil {
			return err
		}
		line = line[:0]
	}
}

// releaseFile backs a rollout up and replaces it, unless Codex turns to it meanwhile.
func (h History) releaseFile(path string, edit *editor, backup *backup, stillClosed func() error) error {
	before, err := os.Stat(path)
	if err != nil {
		return err
	}
	// A killed release leaves a copy as large as the thread.
	atomicfile.RemoveCopies(path)
	if err := backup.keepFile(path); err != nil {
		return err
	}
	h.stepDone()
	fill := func(temp *os.File) error {
		if err := writeReleased(temp, path, edit); err != nil {
			return err
		}
		// Codex orders its list of threads by this time.
		return os.Chtimes(temp.Name(), time.Time{}, before.ModTime())
	}
	untouched := func() error {
		h.stepDone()
		if err := stillClosed(); err != nil {
			return err
		}
		now, err := os.Stat(path)
		if err == nil && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
			return errOpen
		}
		return err
	}
	err = atomicfile.Stream(path, before.Mode().Perm(), fill, untouched)
	h.stepDone()
	return err
}

func writeReleased(out io.Writer, path string, edit *editor) error {
	buffered := bufio.NewWriterSize(out, bufferSize)
	out = buffered
	finish := buffered.Flush
	if strings.HasSuffix(path, compressedSuffix) {
		encoder, err := zstd.NewWriter(buffered, zstd.WithEncoderConcurrency(1))
		if err != nil {
			return err
		}
		out = encoder
		finish = func() error { return errors.Join(encoder.Close(), buffered.Flush()) }
	}
	err := eachLine(path, func(line []byte) error {
		_, err := out.Write(edit.line(line))
		return err
	})
	return errors.Join(err, edit.err, finish())
}
