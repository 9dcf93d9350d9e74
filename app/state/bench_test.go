package state

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkUpdate changes one setting beside a provider of many models.
func BenchmarkUpdate(b *testing.B) {
	var models []string
	for i := range 2000 {
		models = append(models, fmt.Sprintf("vendor/model-%d", i))
	}
	const settings = `{"providers":{"many":{"adapter":"openai-chat","baseUrl":"http://127.0.0.1:1/v1","liveModels":false,"models":["%s"]}}}`
	s := openScratch(b, b.TempDir(), fmt.Sprintf(settings, strings.Join(models, `","`)))
	defer func() { must(b, s.Close(nil)) }()
	b.ReportAllocs()
	for b.Loop() {
		_, _, err := s.Update(func(c *Change) error {
			c.Config.Guidance = !c.Config.Guidance
			return nil
		})
		must(b, err)
	}
}
