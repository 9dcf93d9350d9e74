package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/proxy/provider"
)

const (
	awsProfileUsage      = "for Bedrock with no key: the AWS profile"
	credentialsFileUsage = "for Vertex with no key: a file of Google credentials"
)

// cloudFlags are the flags of `provider add` that say where in a cloud the models are, and whose login is used.
type cloudFlags struct{ region, project, credentialsFile string }

func (f *cloudFlags) register(cmd *cobra.Command, c *provider.Config) {
	flags := cmd.Flags()
	flags.StringVar(&f.region, "region", "", "for Bedrock and Vertex: the region, such as us-east-1, or Vertex's global")
	flags.StringVar(&f.project, "project", "", "for Vertex: the id of the Google Cloud project")
	flags.StringVar(&c.AWSProfile, "aws-profile", "", awsProfileUsage)
	flags.StringVar(&f.credentialsFile, "credentials-file", "", credentialsFileUsage)
}

// apply fills the placeholders of the provider's address, and names its file by a path that the service finds too.
func (f *cloudFlags) apply(add *api.NewProvider) (err error) {
	c := &add.Provider
	address := c.Completed(add.Name).BaseURL
	for _, part := range []struct{ flag, value, marks string }{{"project", f.project, "-.:"}, {"region", f.region, "-"}} {
		placeholder := "{" + part.flag + "}"
		wanted := strings.Contains(address, placeholder)
		switch {
		case wanted && part.value == "":
			return usagef("%s needs --%s", add.Name, part.flag)
		case !wanted && part.value != "":
			return usagef("--%s has no effect, because the address of %s has no %s", part.flag, add.Name, placeholder)
		case strings.Trim(part.value, "abcdefghijklmnopqrstuvwxyz0123456789"+part.marks) != "":
			return usagef("--%s must be an id of small letters, digits and dashes, not %q", part.flag, part.value)
		case wanted:
			address = strings.ReplaceAll(address, placeholder, part.value)
			c.BaseURL = address
		}
	}
	c.CredentialsFile, err = fullPath(f.credentialsFile)
	return err
}

// fullPath leaves an empty path empty.
func fullPath(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return filepath.Abs(path)
}

// mayWantKey reports whether a cloud's provider is asked for a key, which its user may leave empty.
func mayWantKey(p *provider.Provider) bool {
	c := &p.Config
	loginChosen := c.KeyOptional || c.AWSProfile != "" || c.CredentialsFile != ""
	return p.TakesCloudLogin() && p.Preset().KeyVariable != "" && !loginChosen
}
