package sysproxy

import (
	"fmt"
	"testing"
)

func TestSettings(t *testing.T) {
	const scutil = `<dictionary> {
  ExceptionsList : <array> {
    0 : *.corp.example
    1 : 169.254/16
  }
  HTTPSEnable : %d
  HTTPSPort : 7890
  HTTPSProxy : 127.0.0.1
  SOCKSEnable : 0
}`
	for _, c := range []struct {
		Setting
		want string
	}{
		{FromScutil(fmt.Sprintf(scutil, 1)), "http://127.0.0.1:7890"},
		{FromScutil(fmt.Sprintf(scutil, 0)), "<nil>"},
		{FromRegistry("proxy:8080", "<local>; *.CORP.example"), "http://proxy:8080"},
		{FromRegistry("http=a:1;https=b:2;", "*.corp.example"), "http://b:2"},
		{FromRegistry("socks=s:1080", "*.corp.example"), "socks5://s:1080"},
		{FromRegistry("", ""), "<nil>"},
	} {
		if got := fmt.Sprint(c.For("api.example")); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
		for _, direct := range []string{"llm.corp.example", "localhost", "127.0.0.1", "::1", "192.168.1.5"} {
			if c.For(direct) != nil {
				t.Errorf("%s goes through %s", direct, c.want)
			}
		}
	}
}
