package rules

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestOnlyAnAbleModelLends(t *testing.T) {
	w := newWorld(t)
	w.Set("providers/b/traits", jsontext.Value(`[{"images":false}]`))
	w.start()
	has(t, w.get("/api/lending"), `"searchModel":""`, `"namespaced":"gpt-5.5","searches":true,"sees":true`, `"namespaced":"a/big","sees":true`)
	lacks(t, w.Ocx("lend", "status"), "b/other")
	w.refused(http.StatusBadRequest, "PUT", "/api/lending", `{"searchModel":"a/big"}`, "no web search of its own")
	w.refused(http.StatusBadRequest, "PUT", "/api/settings", `{"searchModel":"gpt-5.5","visionModel":"b/other"}`, "reads only text")

	check := w.TryOcx("agent", "check", "--parent", "a/big", "--child", "b/other")
	has(t, check.Stdout, "cannot search", "cannot see", "ocx lend set --vision")
	textOnly := w.catalogText()
	has(t, textOnly, `"input_modalities":["text"]`)
	has(t, w.Ocx("lend", "set", "--vision", "a/big"), "a/big, which is sent each image")
	lacks(t, w.catalogText(), `"input_modalities":["text"]`)
	w.Ocx("lend", "set", "--vision", "-")
	equal(t, "that the catalog is as it was", w.catalogText() == textOnly, true)
}
