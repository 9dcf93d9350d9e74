package front

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestStalledUploadsDoNotShutOutOthers(t *testing.T) {
	reader := newBodyReader()
	for range cap(reader.intake) {
		defer reader.awaitIntake(MaxBodyBytes)()
	}
	large := `{"model":"m","input":"` + strings.Repeat("a", 1<<20) + `"}`
	body := reader.newBody()
	defer body.release()
	if err := reader.readHTTP(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(large)), body); err != nil {
		t.Fatal(err)
	}
}
