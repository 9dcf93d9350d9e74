//go:build linux

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"opencodex/app/control"
)

// actions are the command lines and the calls that are timed. Where one holds
// {a|b}, the two alternate, so that each run changes something.
func actions(upstream string) []string {
	list := []string{
		"ocx v2 status", "ocx v2 mode {v1|v2}", "ocx status", "ocx health", "ocx agent status",
		"ocx agent check gpt-5.6-luna chat/m", "ocx agent tree",
		"ocx agent injection set --effort {low|high}", "ocx models", "ocx provider list", "ocx combo list", "ocx logs", "ocx usage", "ocx sync",
		"GET /v1/models", "GET /v1/models?client_version=1", `PUT /api/v2 {"multiAgentMode":"{v1|v2}"}`,
		`PUT /api/injection-model {"effort":"{low|high}"}`,
		`PUT /api/subagent-models {"models":["{chat|google}/m"]}`, `PUT /api/provider-context-caps {"setAll":{true|false}}`,
		`PUT /api/model-visibility {"scope":"provider","provider":"google","enabled":{false|true}}`, "POST /api/providers/test?name=chat",
		"ocx ready", "ocx service status", "ocx config status", "ocx provider show chat", "ocx provider presets",
		"ocx provider test chat", "ocx provider selected chat",
		"ocx provider add extra --adapter openai-chat --base-url " + upstream +
			"/v1", "ocx provider edit extra --note x", "ocx provider remove extra",
		"ocx combo set extra --targets chat/m", "ocx combo show extra", "ocx combo remove extra --yes",
		"ocx models add chat extra", "ocx models remove chat/extra",
		"ocx models disable chat/m", "ocx models enable chat/m", "ocx models default gpt-5.5",
		"ocx models default -", "ocx models context value 200000",
		"ocx v2 threads 4", "ocx agent roster set chat/m", "ocx agent fallback set chat/m",
		"ocx agent effort set --main max", "ocx agent limits set --max-agents 9",
		"ocx agent role set scout --model chat/m --description x", "ocx agent role list", "ocx agent policy enforce",
		"ocx team save crew", "ocx agent role remove scout", "ocx team use crew", "ocx team list", "ocx team remove crew",
		"ocx agent policy suggest", "ocx lend set --vision google/m", "ocx lend status", "ocx lend set --vision -",
		"ocx models price chat/m --input 1 --output 2", "ocx models price", "ocx models price chat/m --clear", "ocx quota",
		"ocx provider learned", "ocx threads release",
		"ocx restore", "ocx restore back", "ocx ensure",
		`PUT /api/effort-caps {"effortCap":null}`, `PUT /api/subagent-model-fallback {"models":[]}`,
		`PUT /api/subagent-tree-limits {"maxAgents":null}`,
		`PUT /api/settings {"language":"{ru|ja}"}`, `PUT /api/disabled-models {"models":["gpt-5.5"]}`, `PUT /api/disabled-models {"models":[]}`,
		`PUT /api/selected-models {"provider":"chat","models":[]}`, `POST /api/guidance-preview {"prompt":"x"}`,
	}
	for _, route := range slices.Sorted(slices.Values(control.Routes())) {
		if strings.HasPrefix(route, "GET ") && route != "GET /api/events" {
			list = append(list, route)
		}
	}
	return list
}

func variant(action string, round int) string {
	bar := strings.IndexByte(action, '|')
	if bar < 0 {
		return action
	}
	from := strings.LastIndexByte(action[:bar], '{')
	to := bar + strings.IndexByte(action[bar:], '}')
	return action[:from] + strings.Split(action[from+1:to], "|")[round%2] + action[to+1:]
}

func (w *world) perform(s *server, action string) error {
	words := strings.Fields(action)
	if words[0] == "ocx" {
		return w.command(w.ocx, words[1:]...).Run()
	}
	req, err := http.NewRequest(words[0], s.url+words[1], strings.NewReader(strings.Join(words[2:], " ")))
	if err != nil {
		return err
	}
	req.Header.Set("X-Opencodex-Api-Key", token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return err
}

func measureControl(world *world, rounds int) error {
	sizes := []int{0, 2000, 20_000}
	figures := samples{}
	names := slices.Concat(
		[]string{"the relay's start", "start to healthy", "ocx v2 status, service stopped"},
		actions(world.upstream.URL),
		[]string{"opening the window"},
	)
	for _, models := range sizes {
		if err := world.configure(models); err != nil {
			return err
		}
		// The first round fills the caches that a user's machine would have.
		for round := range rounds + 1 {
			note := func(name string, took time.Duration) {
				if round > 0 {
					figures.add(fmt.Sprint(name, models), milliseconds(took))
				}
			}
			if err := controlRound(world, round, note); err != nil {
				return err
			}
		}
	}
	fmt.Print("\nWall time, ms\n\n| | 17 models | 2,000 more | 20,000 more |\n|---|--:|--:|--:|\n")
	for _, name := range names {
		fmt.Printf("| %s |", strings.ReplaceAll(name, "|", `\|`))
		for _, models := range sizes {
			fmt.Printf(" %.1f |", figures.median(fmt.Sprint(name, models)))
		}
		fmt.Println()
	}
	return cmp.Or(world.configure(0), measureRest(world))
}

func controlRound(world *world, round int, note func(string, time.Duration)) error {
	relay, err := world.startRelay()
	if err != nil {
		return err
	}
	relay.stop()
	note("the relay's start", relay.healthy)
	began := time.Now()
	if err := world.perform(nil, "ocx v2 status"); err != nil {
		return err
	}
	note("ocx v2 status, service stopped", time.Since(began))
	s, err := world.startService()
	if err != nil {
		return err
	}
	defer s.stop()
	note("start to healthy", s.healthy)
	for _, action := range actions(world.upstream.URL) {
		turn := round
		if strings.HasPrefix(action, "PUT /api/v2") || strings.HasPrefix(action, "PUT /api/injection") {
			turn = 1 // the command before it sets the other value
		} else if strings.HasPrefix(action, "ocx ") {
			turn = 0
		}
		time.Sleep(60 * time.Millisecond) // the service looks at its files again after a change
		began := time.Now()
		if err := world.perform(s, variant(action, turn)); err != nil && !strings.Contains(action, "check") {
			return fmt.Errorf("%s: %w", action, err)
		}
		note(action, time.Since(began))
	}
	took, err := openWindow(world)
	note("opening the window", took)
	return err
}

// openWindow times the desktop app on a display of its own, up to a visible window.
func openWindow(world *world) (time.Duration, error) {
	display := world.command("Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24")
	display.Stderr = nil
	numbers, err := display.StdoutPipe()
	if err = cmp.Or(err, display.Start()); err != nil {
		return 0, err
	}
	defer (&server{cmd: display}).stop()
	number, err := bufio.NewReader(numbers).ReadString('\n')
	on := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Env = append(slices.Clip(cmd.Env), "DISPLAY=:"+strings.TrimSpace(number))
		cmd.Stderr = nil
		return cmd
	}
	app := on(world.command(filepath.Join(filepath.Dir(world.ocx), "ocx-desktop"), "--window"))
	began := time.Now()
	app.SysProcAttr.Setpgid = true
	if err = cmp.Or(err, app.Start()); err != nil {
		return 0, err
	}
	defer func() {
		_ = syscall.Kill(-app.Process.Pid, syscall.SIGKILL) // with its window's process
		_ = app.Wait()
	}()
	for ; time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if on(world.command("xdotool", "search", "--onlyvisible", "--name", "opencodex")).Run() == nil {
			return time.Since(began), nil
		}
	}
	return 0, errors.New("the window never opened")
}

// measureRest shows what the service holds and spends when nobody uses it.
func measureRest(world *world) error {
	s, err := world.startService()
	if err != nil {
		return err
	}
	defer s.stop()
	time.Sleep(5 * time.Second)
	before := s.cpu()
	time.Sleep(20 * time.Second)
	fmt.Printf("\nIdle: %.1f MiB, and %.2f ms of CPU in 20 s.\n", s.memory("VmRSS"), milliseconds(s.cpu()-before))
	words := &wordSource{rand.New(rand.NewPCG(1, 1))}
	for _, w := range slices.DeleteFunc(workloads(), func(w workload) bool { return w.name != "swarm" && w.name != "huge" }) {
		p := &play{workload: w, events: newAnswer(w, words).events()}
		world.upstream.playing.Store(p)
		if err := measure(s, p, newClient(w, newConversation(w, words), s.url, "chat/m"), "", samples{}); err != nil {
			return err
		}
	}
	time.Sleep(30 * time.Second)
	fmt.Printf("Thirty seconds after swarm and huge: %.1f MiB.\n", s.memory("VmRSS"))
	return nil
}
