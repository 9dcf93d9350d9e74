package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

const (
	scope       = "https://www.googleapis.com/auth/cloud-platform"
	loginAdvice = "run `gcloud auth application-default login`, or name a service account's key in credentialsFile"
)

var tokens provider.Logins[string]

// SignGemini sends an API key if there is one, and otherwise a token.
func SignGemini(ctx context.Context, request *http.Request, c *provider.Config, key string) error {
	isToken := strings.HasPrefix(key, "ya29.") || c.APIKeyTransport == "bearer"
	switch {
	case key == "":
		return signWithLogin(ctx, request, c)
	case isToken:
		return provider.Bearer(ctx, request, c, key)
	}
	request.Header.Set("X-Goog-Api-Key", key)
	return nil
}

// SignClaude sends the provider's key as a token, unless it is one of Google's API keys, which Claude does not take.
func SignClaude(ctx context.Context, request *http.Request, c *provider.Config, key string) error {
	if key == "" || strings.HasPrefix(key, "AIza") || strings.HasPrefix(key, "AQ.") {
		return signWithLogin(ctx, request, c)
	}
	return provider.Bearer(ctx, request, c, key)
}

func signWithLogin(ctx context.Context, request *http.Request, c *provider.Config) error {
	if err := provider.CheckLoginStays(request.URL, "googleapis.com"); err != nil {
		return err
	}
	// The library's own search would end at the metadata address, which opencodex never calls.
	path := cmp.Or(c.CredentialsFile, os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), gcloudFile())
	file, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("it needs a Google login; %s (%w)", loginAdvice, err)
	}
	var login struct {
		Type         google.CredentialsType `json:"type"`
		QuotaProject string                 `json:"quota_project_id"`
	}
	if rawjson.Decode(file, &login) != nil || login.Type == "" {
		return fmt.Errorf("%s holds no Google credentials; %s", path, loginAdvice)
	}
	// The content is the version, so that a change of account takes effect at once.
	token, err := tokens.Get(ctx, path, string(file), func(ctx context.Context) (string, time.Time, error) {
		return fetchToken(ctx, file, login.Type)
	})
	if err != nil {
		return fmt.Errorf("your Google login gave no token; %s (%w)", loginAdvice, err)
	}
	if login.QuotaProject != "" {
		request.Header.Set("X-Goog-User-Project", login.QuotaProject)
	}
	return provider.Bearer(ctx, request, c, token)
}

func fetchToken(ctx context.Context, file []byte, kind google.CredentialsType) (string, time.Time, error) {
	// A service account's exchange heeds no context, so the client has the deadline.
	client := *provider.ClientOf(ctx)
	if deadline, ok := ctx.Deadline(); ok {
		client.Timeout = time.Until(deadline)
	}
	credentials, err := google.CredentialsFromJSONWithType(context.WithValue(ctx, oauth2.HTTPClient, &client), file, kind, scope)
	if err != nil {
		return "", time.Time{}, err
	}
	token, err := credentials.TokenSource.Token()
	if offline, ok := errors.AsType[*url.Error](err); ok {
		return "", time.Time{}, provider.Unreachable(offline)
	}
	if err != nil {
		return "", time.Time{}, err
	}
	return token.AccessToken, token.Expiry, nil
}

// gcloudFile is where `gcloud auth application-default login` writes.
func gcloudFile() string {
	home, _ := os.UserHomeDir() // then the file is not found
	settings := filepath.Join(home, ".config")
	if runtime.GOOS == "windows" {
		settings = os.Getenv("APPDATA")
	}
	directory := cmp.Or(os.Getenv("CLOUDSDK_CONFIG"), filepath.Join(settings, "gcloud"))
	return filepath.Join(directory, "application_default_credentials.json")
}
