package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestCodexWorksOnCloudLogins(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{Login: rig.NoAccount})
	runsCommand := func(r *fake.Request) fake.Reply {
		if r.Has("in-the-42") {
			return fake.Reply{Text: "done"}
		}
		return fake.Reply{Reasoning: "hm", Calls: []fake.Call{shell("echo in-the-$((6*7))")}}
	}
	claude := fake.Start(t, fake.Config{Protocol: fake.Anthropic})
	gemini := fake.Start(t, fake.Config{Protocol: fake.Gemini})
	vertex := fake.StartVertex(t, claude, gemini)
	aws := filepath.Join(w.Home, "aws")
	w.Write(aws, "#!/bin/sh\nexec cat \"$HOME/exported.json\"\n")
	if err := os.Chmod(aws, 0o700); err != nil { //nolint:gosec // it is a program
		t.Fatal(err)
	}
	w.Write("google.json", vertex.UserLogin())
	w.Write(w.ConfigTOML(), "[mcp_servers.office]\nrequired = true\nurl = "+quoted(fake.StartLargeMCP(t, 120))+"\n")
	w.Env = append(w.Env, "PATH="+w.Home+":"+os.Getenv("PATH"), "AWS_REGION="+fake.AWSRegion)
	w.Start()

	if refused := w.TryOcx("provider", "add", "vertex", "--project", "mine"); !strings.Contains(refused.Stderr, "needs --region") {
		t.Errorf("with no region: %s", refused)
	}
	w.Ocx("provider", "add", "vertex", "--project", "mine", "--region", "global", "--credentials-file", "google.json",
		"--base-url", strings.Replace(vertex.URL, "mine/locations/global", "{project}/locations/{region}", 1),
		"--models", claude.Model()+","+gemini.Model())
	w.Ocx("provider", "add", "bedrock", "--base-url", fake.StartBedrock(t, claude), "--models", "eu.anthropic.claude-haiku-4-5-v1:0")

	if test := w.TryOcx("provider", "test", "bedrock"); test.Code != 1 || !strings.Contains(w.Ocx("status"), "aws sso login") {
		t.Errorf("before the login: %s\n%s", test, w.Ocx("status"))
	}
	w.Write(filepath.Join(w.Home, "exported.json"),
		fmt.Sprintf(`{"AccessKeyId":%q,"SecretAccessKey":%q,"SessionToken":%q}`, fake.AWSKeyID, fake.AWSSecret, fake.AWSSessionToken))
	w.Ocx("provider", "test", "bedrock")
	if status := w.Ocx("status"); strings.Contains(status, "aws sso login") {
		t.Errorf("after the login: %s", status)
	}

	for slug, model := range map[string]*fake.Server{
		"bedrock/eu.anthropic.claude-haiku-4-5-v1:0": claude, "vertex/" + claude.Model(): claude, "vertex/" + gemini.Model(): gemini,
	} {
		model.SetScript(runsCommand)
		if turn := w.Exec("-m", slug, "run it"); turn.Answer != "done" {
			t.Errorf("%s: %+v", slug, turn)
		}
		if strings.Contains(string(lastRequest(t, model).Body), "audit trail") {
			t.Errorf("%s was shown hidden tools", slug)
		}
		model.SetScript(lookUpNote)
		w.Exec("-m", slug, "look it up")
		wantTexts(t, lastRequest(t, model), "note n1 says: remember the milk")
	}
}
