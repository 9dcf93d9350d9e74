package bedrock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"opencodex/internal/console"
	"opencodex/internal/filestamp"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// rereadAfter is for credentials that name no expiry.
const rereadAfter = 15 * time.Minute

var logins provider.Logins[aws.Credentials]

// credentialsOf returns those of a profile, or with none, of the environment or the default profile.
//
// Profiles are left to the AWS CLI, which knows single sign-on, roles and credential processes.
// AWS's library for them would add over 1.5 MiB to the idle memory of every user.
func credentialsOf(ctx context.Context, profile string) (aws.Credentials, error) {
	given := aws.Credentials{
		AccessKeyID:     os.Getenv("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    os.Getenv("AWS_SESSION_TOKEN"),
	}
	if profile == "" && given.HasKeys() {
		return given, nil
	}
	return logins.Get(ctx, profile, filesVersion(), func(ctx context.Context) (aws.Credentials, time.Time, error) {
		return export(ctx, profile)
	})
}

// filesVersion changes when AWS's files do, as when a company's tool writes new credentials there.
func filesVersion() string {
	home, _ := os.UserHomeDir() // then the files are not found
	credentials := cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(home, ".aws", "credentials"))
	config := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config"))
	return fmt.Sprint(filestamp.Of(credentials), filestamp.Of(config))
}

func export(ctx context.Context, profile string) (aws.Credentials, time.Time, error) {
	cmd := exec.CommandContext(ctx, "aws", "configure", "export-credentials", "--format=process")
	if profile != "" {
		cmd.Args = append(cmd.Args, "--profile="+profile)
	}
	cmd.WaitDelay = time.Second // a credential process of its own may hold the pipes open
	console.Hide(cmd)
	output, err := cmd.Output()
	if err != nil {
		return aws.Credentials{}, time.Time{}, explain(err)
	}
	var exported struct {
		ID      string    `json:"AccessKeyId"`
		Secret  string    `json:"SecretAccessKey"`
		Token   string    `json:"SessionToken"`
		Expires time.Time `json:"Expiration"`
	}
	err = rawjson.Decode(output, &exported)
	credentials := aws.Credentials{AccessKeyID: exported.ID, SecretAccessKey: exported.Secret, SessionToken: exported.Token}
	if err != nil || !credentials.HasKeys() {
		return aws.Credentials{}, time.Time{}, errors.New("`aws configure export-credentials` printed no credentials")
	}
	return credentials, cmp.Or(exported.Expires, time.Now().Add(rereadAfter)), nil
}

func explain(err error) error {
	const needed = "a login needs version 2.9 or later of the AWS CLI"
	failed, ran := errors.AsType[*exec.ExitError](err)
	if !ran {
		return fmt.Errorf("%s on the service's PATH; install it, and run `ocx service install` again (%w)", needed, err)
	}
	words := strings.Join(strings.Fields(string(failed.Stderr)), " ")
	if strings.Contains(strings.ToLower(words), "invalid choice") {
		return errors.New(needed)
	}
	return fmt.Errorf("your AWS login gave no credentials; run `aws sso login` or `aws configure` (%s)", cmp.Or(words, err.Error()))
}
