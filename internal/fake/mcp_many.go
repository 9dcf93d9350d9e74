package fake

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// StartLargeMCP is StartMCP for a server of that many tools. All but MCPTool are
// there to take up room, about a kilobyte each.
func StartLargeMCP(t testing.TB, tools int) string {
	t.Helper()
	subjects := strings.Fields("invoice ticket branch calendar contact dashboard deployment incident label meeting release survey")
	actions := strings.Fields("create update delete archive export assign merge rename restore watch")
	var others []jsontext.Value
	for i := range tools - 1 {
		subject := subjects[i%len(subjects)]
		action := actions[i/len(subjects)%len(actions)]
		properties := map[string]jsontext.Value{}
		for _, field := range strings.Fields("id owner project title reason cursor") {
			about := fmt.Sprintf("The %s of the %s, spelt exactly as the service last returned it. It is case-sensitive.", field, subject)
			properties[field] = fill(`{"type":"string","description":%s}`, about)
		}
		description := fmt.Sprintf("Use this to %s one %s. The caller needs write access to its project. The change is recorded in the "+
			"audit trail under the caller's account, and everyone who follows the %[2]s is told. It returns the %[2]s as it then stands, "+
			"or an error that names the field at fault.", action, subject)
		others = append(others, fill(`{"name":%s,"description":%s,"inputSchema":{"type":"object","required":["id"],"properties":%s}}`,
			fmt.Sprintf("%s_%s_%d", action, subject, i), description, properties))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) { serveMCP(w, in, others) }))
	t.Cleanup(server.Close)
	return server.URL + "/mcp"
}
