// Package filestamp tells whether a file has changed, without reading it.
package filestamp

import (
	"os"
	"time"
)

// Stamp is a file at one moment. Two can be compared with ==.
type Stamp struct {
	Path     string
	Size     int64
	Modified time.Time
}

// Of returns the file's stamp, which has only the path if it is missing.
func Of(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{Path: path}
	}
	return Stamp{path, info.Size(), info.ModTime()}
}
