//go:build linux

package safety

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sys/unix"

	"opencodex/e2e/rig"
)

const usersTOML = "\ufeff# mine\r\n'model_reasoning_effort' = \"high\" # why not\r\nfeatures.multi_agent_v2 = true\r\n" +
	"developer_instructions = '''\r\nopenai_base_url = \"no\"\r\n[agents]\r\n'''\r\n\r\n[agents.reviewer]\r\ndescription = \"é\""

func (w world) wired() bool {
	content, _ := os.ReadFile(w.ConfigTOML()) // it may be between two writes
	return strings.Contains(string(content), w.URL)
}

// codexStarts has the real Codex load config.toml and the catalog.
func (w world) codexStarts() {
	w.t.Helper()
	if result := w.Run(w.CodexCommand("debug", "models")); result.Code != 0 {
		w.t.Fatalf("Codex does not start: %s\n%s", result.Stderr, w.Read(w.ConfigTOML()))
	}
}

func (w world) holds(path, want string) {
	w.t.Helper()
	if got := w.Read(path); got != want {
		w.t.Fatalf("%s holds\n%q, want\n%q", path, got, want)
	}
}

// settings are what the changes of these tests touch in config.json.
type settings struct {
	Mode    string `json:"multiAgentMode"`
	Prompt  string `json:"injectionPrompt"`
	Clients struct {
		Codex *bool `json:"codex"`
	} `json:"clientIntegrations"`
}

func (w world) settings() (s settings, summary string) {
	w.t.Helper()
	text := w.Read(w.ConfigJSON())
	check(w.t, json.Unmarshal([]byte(text), &s))
	has(w.t, text, w.p.Key)
	return s, s.String()
}

func (s settings) routing() bool { return s.Clients.Codex == nil || *s.Clients.Codex }

func (s settings) String() string { return fmt.Sprint(s.Mode, " ", s.Prompt, " ", s.routing()) }

// change returns the nth call, which rewrites Codex's files too, and the settings after it.
func (w world) change(n int, s settings) (path, body string, after settings) {
	switch n % 5 {
	case 0, 2:
		s.Mode = map[bool]string{true: "v2", false: "v1"}[s.Mode == "v1"]
		return "/api/v2", fmt.Sprintf(`{"multiAgentMode":%q}`, s.Mode), s
	case 1:
		s.Prompt = strconv.Itoa(n)
		return "/api/injection-model", fmt.Sprintf(`{"model":%q,"syncCodexSubagentDefaults":%t,"prompt":%q}`, w.p.Slug(), n%2 == 0, s.Prompt), s
	}
	s.Clients.Codex = new(n%5 == 4)
	return "/api/codex", fmt.Sprintf(`{"routing":%t}`, s.routing()), s
}

func TestKillsDuringAThousandChanges(t *testing.T) {
	w := newWorld(t)
	w.Write(w.ConfigTOML(), usersTOML)
	random := rand.New(rand.NewPCG(1, 2))
	kills := 0
	for n := 0; n < 1000; kills++ {
		w.Start()
		before, _ := w.settings()
		after := before
		service := w.Process()
		took := time.Duration(0)
		for fatal := n + 1 + random.IntN(40); ; n++ {
			var path, body string
			path, body, after = w.change(n, before)
			if n == fatal {
				time.AfterFunc(time.Duration(random.Float64()*float64(took)), func() { _ = service.Kill() })
			}
			began := time.Now()
			reply := w.TryAPI("PUT", path, body)
			took = time.Since(began)
			if reply.Err != nil && n >= fatal {
				break
			} else if reply.Status != http.StatusOK {
				t.Fatalf("change %d: %v", n, reply)
			}
			before = after
		}
		w.Wait()
		if _, got := w.settings(); got != before.String() && got != after.String() {
			t.Fatalf("change %d left %q, which is neither %q nor %q", n, got, before, after)
		}
		w.codexStarts()
		// Every other time the supervisor is first, and starts us on what the crash left.
		if kills%2 == 0 {
			w.Ocx("v2", "status")
			w.holds(w.ConfigTOML(), usersTOML)
		}
	}
	w.Start()
	w.Stop()
	w.holds(w.ConfigTOML(), usersTOML)
	t.Logf("%d kills", kills)
}

// A limit on the size of files fails a write part of the way, as a full disk
// does. Each size lets another of the files through.
func TestAFullDisk(t *testing.T) {
	w := newWorld(t)
	original := usersTOML + strings.Repeat("\r\n# padding", 400)
	w.Write(w.ConfigTOML(), original)
	w.Start()
	for _, room := range []uint64{0, 100, 2_000, 10_000} {
		w.limit(unix.RLIMIT_FSIZE, room)
		for n := range 5 {
			before, _ := w.settings()
			path, body, want := w.change(n, before)
			reply := w.TryAPI("PUT", path, body)
			if reply.Status != http.StatusOK {
				has(t, reply.Body, "file too large")
			}
			// A wish for routing is kept even if Codex's files cannot follow it yet.
			if strings.Contains(reply.Body, "unchanged") {
				want = before
			}
			if _, got := w.settings(); got != want.String() || room == 0 && n == 0 && reply.Status == http.StatusOK {
				t.Fatalf("with room for %d bytes, %s left %q: %v", room, body, got, reply)
			}
		}
		w.codexStarts()
		if got := w.Ask(w.p.Slug(), "hello"); !got.Completed() {
			t.Errorf("with room for %d bytes: %v", room, got.Response)
		}
	}
	w.limit(unix.RLIMIT_FSIZE, unix.RLIM_INFINITY)
	rig.Eventually(t, "Codex is wired again", w.wired)

	w.limit(unix.RLIMIT_FSIZE, 0)
	has(t, w.TryOcx("stop").Stderr, "keeps running", "file too large")
	has(t, w.TryOcx("restart").Stderr, "keeps running", "file too large")
	if got := w.Ask(w.p.Slug(), "hello"); !got.Completed() || !w.wired() {
		t.Errorf("after a stop that could not restore Codex: %v", got.Response)
	}
	w.Kill()
	w.codexStarts()
	saved := w.Read(w.ConfigJSON())
	if result := w.Run(w.Command("sh", "-c", `ulimit -f 0; exec "$0" v2 mode default`, rig.Binary(t))); result.Code != 1 {
		t.Errorf("a change with no service and no room: %v", result)
	}
	w.holds(w.ConfigJSON(), saved)
	w.Ocx("v2", "status")
	w.holds(w.ConfigTOML(), original)
	if left, _ := filepath.Glob(filepath.Join(w.Home, ".*", ".*.ocx-*")); left != nil {
		t.Errorf("half-written copies are left: %v", left)
	}
}

func TestFiftyWritersLoseNoUpdate(t *testing.T) {
	w := newWorld(t)
	var accepted sync.Map
	write := func(phase string, meanwhile func()) {
		var writers sync.WaitGroup
		defer writers.Wait()
		for n := range 50 {
			id := fmt.Sprintf("%s-%d", phase, n)
			writers.Go(func() {
				if phase == "running" && n%2 == 0 {
					if reply := w.TryAPI("POST", "/api/custom-models", fmt.Sprintf(`{"provider":"p","modelId":%q}`, id)); reply.Status != http.StatusOK {
						t.Errorf("%s: %v", id, reply)
					}
				} else if result := w.TryOcx("models", "add", "p", id); result.Code != 0 {
					if phase != "stopping" {
						t.Errorf("%s: %v", id, result)
					}
					return // a service on its way out may refuse
				}
				accepted.Store(strconv.Quote(id), true)
			})
		}
		meanwhile()
	}
	write("stopped", func() {})
	write("starting", w.Start)
	write("running", func() {})
	has(t, w.Read(filepath.Join(w.CodexHome, "opencodex-catalog.json")), "p/stopped-49", "p/starting-0", "p/running-0", "p/running-49")
	write("stopping", w.Stop)
	for id := range accepted.Range {
		has(t, w.Read(w.ConfigJSON()), id.(string))
	}
}

func TestAnotherProgramsEditsOfConfigTOMLStay(t *testing.T) {
	w := newWorld(t)
	w.Write(w.ConfigTOML(), usersTOML)
	w.Start()
	type document = map[string]any
	read := func() (d document) {
		check(t, toml.Unmarshal([]byte(strings.TrimPrefix(w.Read(w.ConfigTOML()), "\ufeff")), &d))
		return d
	}
	// It keeps no comment, order or spelling.
	rewritten := read()
	rewritten["personality"] = "friendly"
	text, err := toml.Marshal(rewritten)
	check(t, err)
	w.Write(w.ConfigTOML(), string(text))
	if result := w.Run(w.CodexCommand("mcp", "add", "mine", "--", "true")); result.Code != 0 {
		t.Fatal(result)
	}
	w.Ocx("v2", "mode", "v1")
	w.Stop()
	has(t, fmt.Sprint(read()), "personality:friendly", "mine:map[command:true]", "multi_agent_v2:true", "model_reasoning_effort:high")
	if d := read(); d["openai_base_url"] != nil || d["model_catalog_json"] != nil {
		t.Errorf("our keys are left in %v", d)
	}

	// An editor saves a buffer from before the start.
	w.Start()
	w.Write(w.ConfigTOML(), usersTOML+"\r\n# later")
	rig.Eventually(t, "Codex is wired again", w.wired)
	w.codexStarts()
	w.Stop()
	w.holds(w.ConfigTOML(), usersTOML+"\r\n# later")
}

func TestLinkedFilesStayLinks(t *testing.T) {
	w := newWorld(t)
	w.Write(w.ConfigTOML(), usersTOML)
	check(t, os.Chmod(w.ConfigTOML(), 0o640))
	target := func(link string) string { return filepath.Join(w.Project, filepath.Base(link)) }
	for _, link := range []string{w.ConfigTOML(), w.ConfigJSON()} {
		check(t, os.Rename(link, target(link)))
		check(t, os.Symlink(filepath.Join("..", "project", filepath.Base(link)), link))
	}
	w.Start()
	w.Ocx("v2", "mode", "v1")
	has(t, w.Read(target(w.ConfigTOML()))+w.Read(target(w.ConfigJSON())), w.URL, `"v1"`)
	w.Write(target(w.ConfigTOML()), usersTOML+"\r\n# edited in its repository")
	rig.Eventually(t, "Codex is wired again", w.wired)
	w.Stop()
	w.holds(w.ConfigTOML(), usersTOML+"\r\n# edited in its repository")
	for _, link := range []string{w.ConfigTOML(), w.ConfigJSON()} {
		_, err := os.Readlink(link)
		check(t, err)
	}
	if info, err := os.Stat(w.ConfigTOML()); err != nil || info.Mode() != 0o640 {
		t.Errorf("its mode is now %v (%v)", info.Mode(), err)
	}
}

func TestReadOnlyAndBrokenFilesAreReportedAndLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.Write(w.ConfigTOML(), usersTOML)
	w.Start()
	refused := func(path, words string, command ...string) {
		t.Helper()
		tomlBefore := w.Read(w.ConfigTOML())
		jsonBefore := w.Read(w.ConfigJSON())
		result := w.TryOcx(command...)
		has(t, result.Stderr, path, words)
		if result.Code == 0 {
			t.Errorf("%v succeeded", command)
		}
		w.holds(w.ConfigTOML(), tomlBefore)
		w.holds(w.ConfigJSON(), jsonBefore)
	}
	for path, command := range map[string][]string{w.ConfigTOML(): {"v2", "threads", "7"}, w.ConfigJSON(): {"v2", "mode", "v1"}} {
		check(t, os.Chmod(path, 0o400))
		refused(path, "read-only", command...)
		check(t, os.Chmod(path, 0o600))
		good := w.Read(path)
		w.Write(path, good+"\noops")
		refused(path, fmt.Sprint("line ", strings.Count(good, "\n")+2), command...)
		if got := w.Ask(w.p.Slug(), "hello"); !got.Completed() {
			t.Errorf("while %s is broken: %v", path, got.Response)
		}
		w.Write(path, good)
		w.Ocx("sync")
	}
	w.Write(w.ConfigJSON(), "{\n,")
	w.Stop()
	w.holds(w.ConfigTOML(), usersTOML)
	refused(w.ConfigJSON(), "line 2", "v2", "mode", "v1")
	refused(w.ConfigJSON(), "line 2", "start", "--port", strconv.Itoa(w.Port))
}
