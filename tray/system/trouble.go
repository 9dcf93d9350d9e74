package system

import (
	"context"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/pkg/browser"

	"opencodex/app/api"
)

// Problems returns what is wrong, whether or not the service runs.
func (d *Desktop) Problems(ctx context.Context) []api.Problem {
	var status api.Status
	output, _ := ocx(ctx, "status", "--json") // if it fails, none are known
	_ = json.Unmarshal(output, &status)
	return status.Problems
}

// RestoreSettings puts the last good settings in place of a broken file.
func (d *Desktop) RestoreSettings(ctx context.Context) error {
	_, err := ocx(ctx, "config", "restore")
	return err
}

// OpenFile opens a file of the state directory in the user's own program for it.
func (d *Desktop) OpenFile(name string) error {
	path := d.state.File(name)
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("%s has not been written yet", path)
	}
	if err := browser.OpenFile(path); err != nil {
		return fmt.Errorf("no program could be started for it (%w); the file is %s", err, path)
	}
	return nil
}
