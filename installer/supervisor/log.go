package supervisor

import (
	"io"
	"os"

	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
)

// maxLogBytes bounds the log, and the one older part that is kept beside it.
const maxLogBytes = 1 << 20

// Log appends to the service's log. Several processes may have it open.
type Log struct{ file *os.File }

// OpenLog opens the directory's log.
func OpenLog(dir home.Dir) (*Log, error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(dir.Log(), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	return &Log{file}, err
}

// Write first moves a full log aside. It copies and does not rename, so that the
// other processes, and a panic on standard error, keep writing to the right file.
func (l *Log) Write(p []byte) (int, error) {
	if info, err := l.file.Stat(); err == nil && info.Size()+int64(len(p)) > maxLogBytes {
		if older, err := io.ReadAll(io.NewSectionReader(l.file, max(0, info.Size()-maxLogBytes), maxLogBytes)); err == nil {
			_ = atomicfile.WritePrivate(l.file.Name()+".old", older) // the bound matters more than old lines
		}
		if err := os.Truncate(l.file.Name(), 0); err != nil {
			return 0, err
		}
	}
	return l.file.Write(p)
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }
