package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"opencodex/app/api"
	"opencodex/app/spreadsheet"
)

// byteOrderMark tells Excel that a file is in UTF-8.
const byteOrderMark = "\ufeff"

// export saves the usage on show, by day and group, among the user's downloads.
func (p *activityPage) export() {
	content := byteOrderMark + spreadsheet.Usage(p.usage.value, p.grouping)
	name := fmt.Sprintf("opencodex-usage-by-%s-%s", p.grouping, time.Now().Format(time.DateOnly))
	var path string
	p.saver.run(func(context.Context) (_ api.Outcome, err error) {
		path, err = writeNewCSV(p.desktop.Downloads(), name, content)
		return api.Outcome{}, err
	}, func(outcome api.Outcome, err error) { p.saver.report(p.T("Exported to %s", path), outcome, err) })
}

// writeNewCSV numbers the name, if it must, so that it never replaces a file.
func writeNewCSV(dir, name, content string) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path = filepath.Join(dir, name+".csv")
	for n := 2; ; n++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = file.WriteString(content)
			return path, errors.Join(err, file.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		path = filepath.Join(dir, fmt.Sprintf("%s-%d.csv", name, n))
	}
}
