package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"opencodex/proxy/provider"
)

// SignMessages is Sign for the addresses that take Anthropic's own requests.
func SignMessages(ctx context.Context, request *http.Request, c *provider.Config, key string) error {
	request.Header.Set("Anthropic-Version", cmp.Or(request.Header.Get("Anthropic-Version"), "2023-06-01"))
	return Sign(ctx, request, c, key)
}

// Sign sends a Bedrock API key if there is one, and otherwise signs with the user's AWS login.
func Sign(ctx context.Context, request *http.Request, c *provider.Config, key string) error {
	if key != "" {
		return provider.Bearer(ctx, request, c, key)
	}
	if err := provider.CheckLoginStays(request.URL, "amazonaws.com", "api.aws", "amazonaws.eu", "amazonaws.com.cn"); err != nil {
		return err
	}
	service, region := scopeOf(request.URL.Hostname())
	if region == "" {
		return errors.New("neither its base URL nor AWS_REGION names a region")
	}
	credentials, err := credentialsOf(ctx, c.AWSProfile)
	if err != nil {
		return err
	}
	digest, err := digestOf(request)
	if err != nil {
		return err
	}
	return v4.NewSigner().SignHTTP(ctx, credentials, request, digest, service, region, time.Now())
}

// scopeOf reads a host such as bedrock-runtime.eu-west-1.amazonaws.com.
func scopeOf(host string) (service, region string) {
	labels := strings.Split(host, ".")
	for i, label := range labels[:len(labels)-1] {
		switch {
		case strings.HasPrefix(label, "bedrock-mantle"):
			return "bedrock-mantle", labels[i+1]
		case strings.HasPrefix(label, "bedrock-runtime"):
			return "bedrock", labels[i+1]
		}
	}
	return "bedrock", os.Getenv("AWS_REGION")
}

func digestOf(request *http.Request) (string, error) {
	digest := sha256.New()
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return "", err
		}
		defer body.Close()
		if _, err := io.Copy(digest, body); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}
