package codex

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// place is a pattern below a directory, whose own name is taken literally.
type place struct{ dir, pattern string }

// usualPlaces lists where installers put Codex, for a service that has no shell's
// PATH. The command comes before the copies inside the desktop app and editors.
func usualPlaces() []place {
	userHome, _ := os.UserHomeDir() // without one, the system's places remain
	if runtime.GOOS == "windows" {
		roaming := os.Getenv("APPDATA")
		local := os.Getenv("LOCALAPPDATA")
		return []place{
			{roaming, "npm/codex.cmd"},
			{local, "Programs/OpenAI/Codex/bin/codex.exe"},
			{local, "Microsoft/WinGet/Links/codex.exe"},
			{local, "pnpm/codex.cmd"},
			{local, "Volta/tools/image/packages/@openai/codex/codex.cmd"},
			{userHome, "scoop/shims/codex.exe"},
			{userHome, ".bun/bin/codex.exe"},
			{os.Getenv("ProgramFiles"), "nodejs/codex.cmd"},
			{local, "OpenAI/Codex/bin/codex.exe"},
			{local, "OpenAI/Codex/bin/*/codex.exe"},
			{local, "Packages/OpenAI.Codex_*/LocalCache/Local/OpenAI/Codex/bin/codex.exe"},
			{userHome, ".vscode/extensions/openai.chatgpt-*/bin/windows-*/codex.exe"},
		}
	}
	places := []place{
		{userHome, ".local/bin/codex"},
		{"/opt/homebrew", "bin/codex"},
		{"/usr/local", "bin/codex"},
		{"/usr", "bin/codex"},
		{"/home/linuxbrew/.linuxbrew", "bin/codex"},
		{userHome, ".npm-global/bin/codex"},
		{userHome, ".bun/bin/codex"},
		{userHome, ".volta/tools/image/packages/@openai/codex/bin/codex"},
		{userHome, ".nvm/versions/node/*/bin/codex"},
		{userHome, ".local/share/fnm/node-versions/*/installation/bin/codex"},
		{userHome, ".local/share/mise/installs/node/*/bin/codex"},
		{userHome, ".asdf/installs/nodejs/*/bin/codex"},
		{userHome, ".local/share/pnpm/codex"},
		{userHome, ".nix-profile/bin/codex"},
		{userHome, ".cargo/bin/codex"},
	}
	if runtime.GOOS != "darwin" {
		return append(places, place{userHome, ".vscode*/extensions/openai.chatgpt-*/bin/linux-*/codex"})
	}
	return append(places,
		place{userHome, "Library/pnpm/codex"},
		place{userHome, "Library/Application Support/fnm/node-versions/*/installation/bin/codex"},
		place{"/Applications", "Codex.app/Contents/Resources/codex"},
		place{"/Applications", "ChatGPT.app/Contents/Resources/codex"},
		place{userHome, "Applications/Codex.app/Contents/Resources/codex"},
		place{userHome, "Applications/ChatGPT.app/Contents/Resources/codex"},
		place{userHome, ".vscode/extensions/openai.chatgpt-*/bin/macos-*/codex"},
	)
}

// firstProgram returns a program from the first place that has one. Of several
// there, as under a version manager, it takes the one installed last.
func firstProgram(places []place) string {
	for _, p := range places {
		if p.dir == "" {
			continue
		}
		var (
			best   string
			newest time.Time
		)
		matches, _ := fs.Glob(os.DirFS(p.dir), p.pattern) // the patterns are well formed
		for _, match := range matches {
			path := filepath.Join(p.dir, match)
			if _, err := exec.LookPath(path); err != nil {
				continue
			}
			if info, err := os.Lstat(path); err == nil && (best == "" || info.ModTime().After(newest)) {
				best = path
				newest = info.ModTime()
			}
		}
		if best != "" {
			return best
		}
	}
	return ""
}
