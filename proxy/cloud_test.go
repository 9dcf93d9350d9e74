//go:build unix

package proxy

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
)

// scratchLogins gives the test a home with no login and no AWS CLI. Whatever
// would leave this machine goes to a proxy on loopback, and fails the test.
func scratchLogins(t *testing.T) (home string) {
	home = t.TempDir()
	deadEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a request left for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(deadEnd.Close)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if holds("AWS_", "GOOGLE_", "CLOUDSDK_", "_PROXY")(strings.ToUpper(name)) {
			t.Setenv(name, "") // so that it is put back
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"HOME": home, "PATH": home, "AWS_REGION": fake.AWSRegion, "HTTP_PROXY": deadEnd.URL, "HTTPS_PROXY": deadEnd.URL,
	} {
		t.Setenv(name, value)
	}
	return home
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil { //nolint:gosec // one is a program
		t.Fatal(err)
	}
	return path
}

// installAWS writes a stand-in for the AWS CLI, and returns a function that gives the arguments of its runs.
func installAWS(t *testing.T, home, script string) (runs func() []string) {
	writeFile(t, filepath.Join(home, "aws"), "#!/bin/sh\necho \"$*\" >> \"$HOME/runs\"\n"+script+"\n")
	return func() []string {
		text, _ := os.ReadFile(filepath.Join(home, "runs"))
		return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	}
}

func exported(secret string, lasts time.Duration) string {
	return fmt.Sprintf(`echo '{"Version":1,"AccessKeyId":%q,"SecretAccessKey":%q,"SessionToken":%q,"Expiration":%q}'`,
		fake.AWSKeyID, secret, fake.AWSSessionToken, time.Now().Add(lasts).UTC().Format("2006-01-02T15:04:05+00:00"))
}

// askCloud returns a function that asks a model of a preset, which is set up so.
func askCloud(t *testing.T, preset string, c provider.Config) func(model string) string {
	b := newBench(t, fake.Config{Protocol: fake.Chat}, func(s *Snapshot) {
		s.Providers = []*provider.Provider{provider.New(preset, c, nil, func() (string, error) { return c.APIKey, nil })}
		s.DefaultProvider = preset
	})
	return func(model string) string {
		const options = `"stream":true,"reasoning":{"effort":"high"},"parallel_tool_calls":false`
		return b.post(fmt.Appendf(nil, `{%s"model":"%s/%s",%s,"input":[%s]}`, toolWith(`{}`), preset, model, options, hello), "")
	}
}

func wantIn(t *testing.T, answer string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(answer, part) {
			t.Errorf("no %q in %s", part, answer)
		}
	}
}

const onBedrock = "eu.anthropic.claude-sonnet-5"

func startBedrock(t *testing.T) (claude *fake.Server, url string) {
	claude = fake.Start(t, fake.Config{Protocol: fake.Anthropic})
	return claude, fake.StartBedrock(t, claude)
}

func TestBedrockTakesAKeyOrTheEnvironmentsCredentials(t *testing.T) {
	scratchLogins(t)
	claude, url := startBedrock(t)
	ask := askCloud(t, "bedrock", provider.Config{BaseURL: url, APIKey: fake.BedrockKey})
	wantIn(t, ask(onBedrock), completed)
	wantIn(t, string(claude.Requests()[0].Body), `"adaptive"`, "cache_control")

	t.Setenv("AWS_ACCESS_KEY_ID", fake.AWSKeyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", fake.AWSSecret)
	t.Setenv("AWS_SESSION_TOKEN", fake.AWSSessionToken)
	ask = askCloud(t, "bedrock", provider.Config{BaseURL: url, Headers: map[string]string{"X-Amz-Made-Up": "signed too"}})
	wantIn(t, ask("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-haiku-4-5-v1:0"), completed)
	wantIn(t, string(claude.Requests()[1].Body), "budget_tokens")
	wantIn(t, askCloud(t, "bedrock-mantle", provider.Config{BaseURL: url + "/anthropic"})("claude-sonnet-5"), completed)
}

func TestAgentsShareOneRunOfTheAWSCLI(t *testing.T) {
	home := scratchLogins(t)
	runs := installAWS(t, home, exported(fake.AWSSecret, time.Hour))
	_, url := startBedrock(t)
	ask := askCloud(t, "bedrock", provider.Config{BaseURL: url, AWSProfile: "work"})
	var agents sync.WaitGroup
	for range 8 {
		agents.Go(func() { wantIn(t, ask(onBedrock), completed) })
	}
	agents.Wait()
	if got := fmt.Sprint(runs()); got != "[configure export-credentials --format=process --profile=work]" {
		t.Errorf("it was run as %s", got)
	}
	writeFile(t, filepath.Join(home, ".aws", "credentials"), "a company's tool has been here")
	installAWS(t, home, exported(fake.AWSSecret, time.Minute))
	wantIn(t, ask(onBedrock), completed)
	wantIn(t, ask(onBedrock), completed)
	if len(runs()) != 3 {
		t.Errorf("a changed file and credentials near their end should each cause a run: %q", runs())
	}
}

func TestAFailedAWSLoginNamesItsRemedy(t *testing.T) {
	home := scratchLogins(t)
	claude, url := startBedrock(t)
	ask := askCloud(t, "bedrock", provider.Config{BaseURL: url})
	wantIn(t, ask(onBedrock), "AWS CLI", "PATH", "ocx provider key bedrock")
	for script, want := range map[string]string{
		`echo "Token has expired and refresh failed" >&2; exit 255`:     "aws sso login` or `aws configure` (Token has expired",
		`echo "argument subcommand: Invalid choice, valid" >&2; exit 2`: "version 2.9",
		`echo '{"SecretAccessKey":"made-up-aws-secret"'`:                "printed no credentials",
		exported("revoked", time.Hour):                                  "Sign in to the cloud again",
	} {
		installAWS(t, home, script)
		answer := ask(onBedrock)
		if wantIn(t, answer, want); holds(fake.AWSSecret, fake.AWSSessionToken)(answer) || len(claude.Requests()) > 0 {
			t.Errorf("%s: %s", script, answer)
		}
	}
	installAWS(t, home, exported(fake.AWSSecret, time.Hour))
	wantIn(t, ask(onBedrock), completed)
}

func TestFaultsInsideBedrocksStream(t *testing.T) {
	scratchLogins(t)
	var whole []byte
	for _, event := range shortAnswers[fake.Anthropic] {
		whole = append(whole, fake.AWSChunk(event)...)
	}
	exception := func(kind, message string) string {
		return string(fake.AWSFrame(`{"message":"`+message+`"}`, ":message-type", "exception", ":exception-type", kind))
	}
	start := len(fake.AWSChunk(shortAnswers[fake.Anthropic][0]))
	for stream, want := range map[string]string{
		string(whole):            completed,
		string(whole[:start+40]): "response.failed",
		strings.Replace(string(whole), "abcdefgh", "abcdefgX", 1):                 "checksum",
		exception("validationException", "Input is too long for requested model"): "context_length_exceeded",
		exception("throttlingException", "Too many tokens per day"):               "Add credit",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
			_, _ = fmt.Fprint(w, stream)
		}))
		wantIn(t, askCloud(t, "bedrock", provider.Config{BaseURL: server.URL, APIKey: fake.BedrockKey})(onBedrock), want)
		server.Close()
	}
}

func TestVertexServesClaudeAndGeminiOnOneLogin(t *testing.T) {
	home := scratchLogins(t)
	claude := fake.Start(t, fake.Config{Protocol: fake.Anthropic})
	gemini := fake.Start(t, fake.Config{Protocol: fake.Gemini})
	vertex := fake.StartVertex(t, claude, gemini)
	withKey := askCloud(t, "vertex", provider.Config{BaseURL: vertex.URL, APIKey: fake.VertexKey})
	wantIn(t, withKey(gemini.Model()), completed)
	wantIn(t, withKey(claude.Model()), "gcloud auth application-default login")
	wantIn(t, askCloud(t, "vertex", provider.Config{BaseURL: vertex.URL, APIKey: fake.GoogleToken})(claude.Model()), completed)

	ask := askCloud(t, "vertex", provider.Config{BaseURL: vertex.URL})
	login := filepath.Join(home, ".config", "gcloud", "application_default_credentials.json")
	writeFile(t, login, strings.Replace(vertex.UserLogin(), "made-up-refresh", "revoked", 1))
	wantIn(t, ask(claude.Model()), "expired or revoked", "gcloud auth application-default login")
	writeFile(t, login, vertex.UserLogin())
	for _, model := range []string{claude.Model(), gemini.Model(), claude.Model()} {
		wantIn(t, ask(model), completed)
	}
	if payer := gemini.Requests()[1].Header.Get("X-Goog-User-Project"); vertex.Tokens.Load() != 1 || payer != "payer" {
		t.Errorf("%d tokens were fetched, and %q pays", vertex.Tokens.Load(), payer)
	}

	account := writeFile(t, filepath.Join(home, "account.json"), serviceAccount(t, vertex.TokenURL))
	wantIn(t, askCloud(t, "vertex", provider.Config{BaseURL: vertex.URL, CredentialsFile: account})(claude.Model()), completed)
	if vertex.Tokens.Load() != 2 {
		t.Error("the service account was not used")
	}
}

func serviceAccount(t *testing.T, tokenURL string) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	return fmt.Sprintf(`{"type":"service_account","client_email":"made-up@mine.example","private_key":%q,"token_uri":%q}`, text, tokenURL)
}
