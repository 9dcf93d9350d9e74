package route

import "testing"

func TestOnlyChildrenThatCanMoveLeaveThePlan(t *testing.T) {
	keepAt80 := func(fallback ...string) func(*Settings) {
		return func(s *Settings) {
			s.QuotaThreshold = 80
			s.Fallback = fallback
		}
	}
	child := func(model string, percent float64) Facts {
		facts := signedIn(model)
		facts.Child = true
		facts.PlanUsedPercent = percent
		return facts
	}
	root := child("gpt-5.5", 99)
	root.Child = false
	encrypted := child("gpt-5.5", 99)
	encrypted.EncryptedTask = true
	runPlanCases(t, []planCase{
		{"below", keepAt80("cloud/big"), child("gpt-5.5", 79.9), "openai:gpt-5.5 cloud:big"},
		{"at it", keepAt80("gpt-5.4", "cloud/big"), child("gpt-5.5", 80), "cloud:big"},
		{"a combo's native target", keepAt80("local/small"), child("combo/mixed", 80), "cloud:big"},
		{"nowhere to go", keepAt80(), child("gpt-5.5", 99), "openai:gpt-5.5"},
		{"a root", keepAt80("cloud/big"), root, "openai:gpt-5.5"},
		{"a task that only OpenAI reads", keepAt80("cloud/big"), encrypted, "openai:gpt-5.5"},
	})
}
