package installer

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/home"
)

const recordVersion = 1

// Environment is what a login service would lack of the user's shell.
type Environment struct {
	Version int `json:"version"`
	// Path holds the directories of Codex, node and the AWS CLI, which go in front of PATH.
	Path      []string          `json:"path"`
	Variables map[string]string `json:"variables"`
}

func recordFile(dir home.Dir) file { return file(dir.File("login-environment.json")) }

// Capture takes the environment from this process, with the variables that extra names.
func Capture(codexHome string, extra ...string) Environment {
	env := Environment{Version: recordVersion, Variables: map[string]string{"CODEX_HOME": codexHome}}
	names := []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "OPENCODEX_ADMIN_AUTH_TOKEN", "OPENCODEX_NATIVE_BASE_URL",
		"AWS_PROFILE", "AWS_REGION", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CA_BUNDLE",
		"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG",
	}
	for _, name := range append(names, extra...) {
		if value := os.Getenv(name); value != "" {
			env.Variables[name] = value
		}
	}
	for _, program := range []string{"codex", "node", "aws"} {
		path, err := exec.LookPath(program)
		if err != nil {
			continue
		}
		// fnm puts a link on PATH that lasts only as long as its shell.
		dir := filepath.Dir(path)
		if lasting, err := filepath.EvalSymlinks(dir); err == nil && strings.Contains(dir, "fnm_multishells") {
			dir = lasting
		}
		if !slices.Contains(env.Path, dir) {
			env.Path = append(env.Path, dir)
		}
	}
	return env
}

// encode refuses to replace a record that a newer opencodex wrote.
func (e Environment) encode(dir home.Dir) (string, error) {
	if old, _ := recorded(dir); old.Version > recordVersion { // a broken one is replaced
		return "", newerRecord(dir)
	}
	text, err := json.Marshal(e, json.Deterministic(true), jsontext.WithIndent("  "))
	return string(text) + "\n", err
}

func newerRecord(dir home.Dir) error {
	return fmt.Errorf("%s was written by a newer opencodex; update this one, or run `ocx service uninstall`", recordFile(dir))
}

func recorded(dir home.Dir) (env Environment, err error) {
	text := recordFile(dir).read()
	if text == "" {
		return env, nil
	}
	err = json.Unmarshal([]byte(text), &env)
	if env.Version > recordVersion {
		return env, newerRecord(dir)
	} else if err != nil {
		return env, fmt.Errorf("%s is broken (%w); run `ocx service install` to write it again", recordFile(dir), err)
	}
	return env, nil
}

// Enter gives this process the state directory, and the environment recorded there if there is one.
func Enter(dir home.Dir) error {
	env, err := recorded(dir)
	if err != nil {
		return err
	}
	for name, value := range env.Variables {
		err = errors.Join(err, os.Setenv(name, value))
	}
	path := strings.Join(append(env.Path, filepath.SplitList(os.Getenv("PATH"))...), string(filepath.ListSeparator))
	return errors.Join(err, os.Setenv("PATH", path), os.Setenv("OPENCODEX_HOME", string(dir)))
}
